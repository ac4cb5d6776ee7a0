import { agent, app, flow, type Json, type Runtime, service, start, tool } from 'refold';
import { z } from 'zod';
import { is } from './types.js';

type Failure = { code: string; message: string };

const shop = service({
  name: 'shop',
  tools: {
    find: tool({ input: z.object({ id: z.string() }), run: async ({ id }) => ({ id, lines: [{ cents: 1 }] }) }),
    refund: tool({
      input: z.object({ cents: z.number() }),
      output: z.object({ paid: z.boolean() }),
      run: () => ({ paid: true }),
    }),
  },
});
const input = z.object({ id: z.string(), tone: z.string().default('kind') });
type Input = { id: string; tone: string };
const Verdict = z.object({ ok: z.boolean(), feedback: z.string() });

export const chain = flow({
  name: 'chain',
  input,
  steps: (begin) =>
    begin
      .step('first', async (given, { input: own }) => is<Input>()(given) && is<Input>()(own) && { at: new Date() })
      .step('nothing', (given) => {
        is<{ at: string }>()(given);
      })
      .step('checked', {
        output: z.object({ n: z.number().default(1) }),
        approval: (given, { steps }) => is<null>()(given) && is<string>()(steps.first.at),
        run: () => ({}),
      })
      .sleep('rest', { ms: 1 })
      .step(
        'last',
        ({ n }, { steps, idempotencyKey }) => is<string>()(idempotencyKey) && is<null>()(steps.nothing) && n,
      ),
});

export const branches = flow({
  name: 'branches',
  input,
  steps: (begin) =>
    begin
      .tool('order', { service: shop, tool: 'find' })
      .llm('text', { prompt: 'Describe {{ steps.order }}' })
      .llm('verdict', { after: 'order', output: Verdict })
      .step('both', {
        after: ['text', 'verdict'],
        run: (given) => is<{ text: { message: string }; verdict: { ok: boolean; feedback: string } }>()(given),
      })
      .ask('ok', { when: 'steps.verdict.ok', message: 'Pay?', answer: z.object({ cents: z.number() }) })
      .step('amount', (given) => is<{ cents: number } | null>()(given) && { cents: given?.cents ?? 0 })
      .tool('pay', { service: shop, tool: 'refund' })
      .step('sorry', {
        onError: 'pay',
        run(given, { steps, errors }) {
          is<{ error: Failure }>()(given);
          is<Failure | undefined>()(errors.pay);
          is<{ paid: boolean } | undefined>()(steps.pay);
          return steps.amount.cents;
        },
      })
      .step('no', { after: 'both', when: '!steps.verdict.ok', run: () => 'no' })
      .step('end', {
        after: ['pay', 'sorry', 'no'],
        run(given, { steps }) {
          is<{ pay?: { paid: boolean }; sorry?: number; no?: string }>()(given);
          is<{ cents: number } | undefined>()(steps.amount);
          return steps.order.id + steps.text.message;
        },
      })
      .step('one', () => 1)
      .step('two', { after: 'end', run: () => 2 })
      .step('sum', { after: ['one', 'two'], run: ({ one, two }) => one + two }),
});

export const nested = flow({
  name: 'nested',
  input,
  steps: (begin) =>
    begin
      .tool('order', { service: shop, tool: 'find', input: { id: '{{ input.id }}' } })
      .map('lines', {
        items: 'steps.order.lines',
        steps: (each) =>
          each.step(
            'cents',
            (line, { item, index, steps }) =>
              is<{ cents: number }>()(item) && is<string>()(steps.order.id) && line.cents * index,
          ),
      })
      .map('tried', { collectFailures: true, steps: (each) => each.step('shown', (cents) => cents.toFixed()) })
      .step(
        'look',
        ({ results, failures }) =>
          is<string[]>()(results) && is<{ index: number; item: number; error: Failure }[]>()(failures),
      )
      .map('computed', { items: '[1, 2].map(n, n * 2)', steps: (each) => each.step('any', (item) => is<Json>()(item)) })
      .loop('revise', {
        until: 'steps.check.ok',
        maxIterations: 3,
        previous: { check: Verdict },
        steps: (round) =>
          round
            .step(
              'draft',
              (_given, { previous, iteration }) => `${iteration.toFixed()} ${previous.check?.feedback.trim()}`,
            )
            .llm('check', { output: Verdict }),
      })
      .flow('sub', { flow: chain, input: { id: '{{ steps.revise.feedback }}' } })
      .step('end', (n, { steps }) => ({ n, ok: steps.revise.ok })),
});

export const ends = flow({
  name: 'ends',
  steps: (begin) =>
    begin.step('a', (given) => is<Json>()(given) && 1).step('b', { after: 'start', when: 'true', run: () => 'b' }),
});
export const said = flow({ name: 'said', prompt: 'Hello.', on: { topic: 'greetings' } });
export const rated = flow({ name: 'rated', prompt: 'Rate.', output: Verdict });
export const wire = flow({ name: 'wire', graph: { entry_node: 'a', nodes: [{ key: 'a', type: 'noop' }] } });
const editor = agent({ name: 'editor', flows: [chain, said] });

export const served = app({ agents: [editor], flows: [chain, nested, ends, said, rated, wire] });

export async function use(): Promise<Runtime> {
  const runtime = await start(served);
  is<number | null>()((await runtime.run('chain', { id: '1' })).output);
  is<{ n: number; ok: boolean } | null>()((await runtime.run('nested', { id: '1' })).output);
  is<{ a: number; b?: string } | null>()((await runtime.run('ends', 'Go.')).output);
  is<{ message: string } | null>()((await runtime.run('said', 'Go.')).output);
  is<boolean | undefined>()((await runtime.run('rated', 'Go.')).output?.ok);
  is<Json>()((await runtime.run('wire', {})).output);
  is<string | null>()((await runtime.run('editor', 'Go.')).output);
  // @ts-expect-error The input does not fit.
  await runtime.run('chain', { id: 1 });
  // @ts-expect-error The app has no such flow.
  await runtime.run('branches', { id: '1' });
  // @ts-expect-error Nor has an app of flows alone any agent.
  await (await start(app({ flows: [said] }))).run('editor', 'Go.');
  return runtime;
}

// @ts-expect-error It has two forms.
flow({ name: 'f', prompt: 'Hello.', graph: 'f.yaml' });
// @ts-expect-error It has none.
flow({ name: 'f' });
// @ts-expect-error The steps are not returned.
flow({ name: 'f', steps: (begin) => void begin.step('a', () => 1) });

flow({
  name: 'mistakes',
  steps(begin) {
    const two = begin.step('a', () => 1).step('b', { after: 'start', run: () => 'b' });
    // @ts-expect-error The key is taken.
    two.step('a', () => 1);
    // @ts-expect-error There is no such step.
    two.step('c', { after: 'z', run: () => 1 });
    // @ts-expect-error That step is on another branch.
    two.step('c', (_given, { steps }) => steps.a);
    // @ts-expect-error What comes in is text.
    two.step('c', (given: number) => given);
    // @ts-expect-error This is not a map.
    two.step('c', (_given, { item }) => item);
    // @ts-expect-error The option is misspelt.
    two.step('c', { aproval: true, run: () => 1 });
    // @ts-expect-error The result does not fit the output schema.
    two.step('c', { output: z.string(), run: () => 1 });
    // @ts-expect-error The service has no such tool.
    two.tool('c', { service: shop, tool: 'lose', input: {} });
    // @ts-expect-error What comes in is not the tool's input.
    two.tool('c', { service: shop, tool: 'refund' });
    // @ts-expect-error The argument is neither a number nor a template.
    two.tool('c', { service: shop, tool: 'refund', input: { cents: 'five' } });
    // @ts-expect-error What comes in is not the flow's input.
    two.flow('c', { flow: chain });
    two.loop('c', {
      until: 'true',
      maxIterations: 1,
      previous: { d: Verdict },
      // @ts-expect-error The step does not give what `previous` says.
      steps: (round) => round.step('d', () => 1),
    });
    return two;
  },
});

// A long flow stays within the compiler's limits.
flow({
  name: 'long',
  input: z.number(),
  steps: (begin) =>
    begin
      .step('s1', (n) => n + 1)
      .step('s2', (n) => n + 1)
      .step('s3', (n) => n + 1)
      .step('s4', (n) => n + 1)
      .step('s5', (n) => n + 1)
      .step('s6', (n) => n + 1)
      .step('s7', (n) => n + 1)
      .step('s8', (n) => n + 1)
      .step('s9', (n) => n + 1)
      .step('s10', (n) => n + 1)
      .step('s11', (n) => n + 1)
      .step('s12', (n) => n + 1)
      .step('s13', (n) => n + 1)
      .step('s14', (n) => n + 1)
      .step('s15', (n) => n + 1)
      .step('s16', (n) => n + 1)
      .step('s17', (n) => n + 1)
      .step('s18', (n) => n + 1)
      .step('s19', (n) => n + 1)
      .step('s20', (n) => n + 1)
      .step('s21', (n) => n + 1)
      .step('s22', (n) => n + 1)
      .step('s23', (n) => n + 1)
      .step('s24', (n) => n + 1)
      .step('s25', (n) => n + 1)
      .step('s26', (n) => n + 1)
      .step('s27', (n) => n + 1)
      .step('s28', (n) => n + 1)
      .step('s29', (n) => n + 1)
      .step('s30', (n) => n + 1)
      .step('s31', (n) => n + 1)
      .step('s32', (n) => n + 1)
      .step('s33', (n) => n + 1)
      .step('s34', (n) => n + 1)
      .step('s35', (n) => n + 1)
      .step('s36', (n) => n + 1)
      .step('s37', (n) => n + 1)
      .step('s38', (n) => n + 1)
      .step('s39', (n) => n + 1)
      .step('s40', (n) => n + 1)
      .step('s41', (n) => n + 1)
      .step('s42', (n) => n + 1)
      .step('s43', (n) => n + 1)
      .step('s44', (n) => n + 1)
      .step('s45', (n) => n + 1)
      .step('s46', (n) => n + 1)
      .step('s47', (n) => n + 1)
      .step('s48', (n) => n + 1)
      .step('s49', (n) => n + 1)
      .step('s50', (n) => n + 1)
      .step('s51', (n) => n + 1)
      .step('s52', (n) => n + 1)
      .step('s53', (n) => n + 1)
      .step('s54', (n) => n + 1)
      .step('s55', (n) => n + 1)
      .step('s56', (n) => n + 1)
      .step('s57', (n) => n + 1)
      .step('s58', (n) => n + 1)
      .step('s59', (n) => n + 1)
      .step('s60', (n) => n + 1)
      .step('end', (n, { steps }) => is<number>()(steps.s1) && n),
});

const judge = agent({ name: 'judge', output: Verdict });

export const delegating = flow({
  name: 'delegating',
  steps: (begin) =>
    begin
      .agent('typed', { to: judge })
      .agent('words', { to: agent({ name: 'writer' }) })
      .agent('called', { to: chain })
      .agent('named', { to: 'elsewhere' })
      .group('panel', { members: { judge, other: 'elsewhere' }, strategy: 'any' })
      .step('last', ({ members: [first] }, { steps }) => {
        is<{ ok: boolean; feedback: string }>()(steps.typed);
        is<string>()(steps.words);
        is<number>()(steps.called);
        is<Json>()(steps.named);
        return first.key === 'judge' && first.status === 'succeeded' && is<boolean>()(first.result.ok);
      }),
});

// A declaration can name what each kind of step gives.
export const grouped = flow({
  name: 'grouped',
  steps: (begin) => begin.group('all', { members: { one: 'a', two: 'b' } }),
});
export const handled = flow({
  name: 'handled',
  steps: (begin) => begin.step('risky', () => 1).step('why', { onError: 'risky', run: (failure) => failure }),
});
