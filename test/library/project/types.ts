import { agent, app, type Runtime, service, start, tool, type Wrapper } from 'refold';
import { z } from 'zod';
import { orders, support } from './shop.js';

export type Same<One, Other> = (<T>() => T extends One ? 1 : 2) extends <T>() => T extends Other ? 1 : 2 ? true : false;
/** Compiles only if the value has exactly that type, which `any` does not. */
export declare function is<Expected>(): <Actual>(
  value: Actual,
  ...same: Same<Actual, Expected> extends true ? [] : [never]
) => true;

const input = z.object({ cents: z.string().transform(Number), currency: z.string().default('EUR') });
export const pay = tool({
  input,
  output: z.object({ id: z.string(), state: z.enum(['paid', 'held']) }),
  examples: [{ cents: '5' }],
  approval: ({ cents }, { principal }) => is<number>()(cents) && is<string>()(principal.id),
  run: async (parsed) => {
    is<{ cents: number; currency: string }>()(parsed);
    return { id: 'p1', state: 'paid' as const };
  },
});

// @ts-expect-error The input has no such field.
tool({ input, run: ({ amount }) => amount });
// @ts-expect-error The result does not fit the output schema.
tool({ input, output: z.object({ id: z.string() }), run: () => ({ id: 1 }) });
// @ts-expect-error An example is written as the model writes it.
tool({ input, examples: [{ cents: 5 }], run() {} });
// @ts-expect-error The option is misspelt.
tool({ input, aproval: true, run() {} });
// @ts-expect-error A JSON Schema is not a zod schema.
tool({ input: { type: 'object' }, run() {} });

const timed: Wrapper = (_call, next) => next();
const bank = service({ name: 'bank', tools: { pay } });

export const teller = agent({
  name: 'teller',
  services: [orders, bank],
  output: z.object({ paid: z.boolean(), note: z.string().optional(), at: z.string().transform((at) => new Date(at)) }),
  instructions: ({ id }) => `Help ${id}.`,
  async approve(call) {
    // @ts-expect-error There is no such tool.
    if (call.tool === 'bank.rob') return 'ask';
    // @ts-expect-error Only a refund has an amount.
    if (call.tool === 'orders.lookup' && call.input.amount) return 'ask';
    if (call.tool === 'orders.refund' && is<number>()(call.input.amount)) return { deny: 'No.' };
  },
  wrap: [timed, ({ tool, input }, next) => (tool === 'bank.pay' ? is<number>()(input.cents) : next())],
});

agent({ name: 'a', services: [bank], approve: ({ tool }) => console.log(tool) });
// @ts-expect-error A boolean is not a ruling.
agent({ name: 'a', approve: () => true });
// @ts-expect-error The option is misspelt.
agent({ name: 'a', maxStep: 1 });

export const both = app({ agents: [support, teller, agent({ name: 'inline' })] });
export const runtime = await start(both);
export const anyRuntime: Runtime = runtime;
export const paid = await runtime.run('teller', { bill: 1 });
export const { get, resume, messages } = runtime;

is<string | null>()((await runtime.run('support', 'Hi')).output);
is<string | null>()((await runtime.run('inline', 'Hi')).output);
if (paid.status === 'success') is<{ paid: boolean; at: string; note?: string | undefined }>()(paid.output);
// @ts-expect-error Only a run that has succeeded has an output.
paid.output.paid;
// @ts-expect-error There is no such agent.
await runtime.run('suport', 'Hi');
// @ts-expect-error The option is misspelt.
await runtime.run('support', 'Hi', { principle: { id: 'ada' } });
