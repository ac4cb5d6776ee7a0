import { agent, app, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { open } from '../harness/server.ts';

export const ada = { principal: { id: 'ada' } };
export const never = () => new Promise(() => {});
export const pay = (input = { amount: 5 }, id = undefined) => ({ name: 'bank.pay', input, id });

export function gate() {
  let release = () => {};
  const opened = new Promise((resolve) => {
    release = resolve;
  });
  return { opened, release };
}

export const untilAborted = (_input, { signal }) =>
  new Promise((_resolve, reject) => signal.addEventListener('abort', () => reject(signal.reason)));

export const answer = ({ id }, payload) => ({ interruptId: id, status: 'resolved', payload });

/** Makes each turn's calls for every question, and then says "Done." */
export const calling = (...turns) =>
  scriptedModel(({ messages }) => {
    const sofar = messages.slice(messages.findLastIndex(({ role }) => role === 'user'));
    const toolCalls = turns[sofar.filter(({ role }) => role === 'assistant').length];
    return toolCalls ? { toolCalls, usage: { inputTokens: 10, outputTokens: 5 } } : 'Done.';
  });

/** Reads what is stored, through a connection of its own. */
export async function logOf(env) {
  const store = await openEventStore(env.EVENT_STORE_URL);
  onTestFinished(() => store.close());
  return store;
}

/** The agent `teller` with the tool `bank.pay`. `ran` lists each time that the tool began. */
export async function openBank({ tool: { run = () => 'paid', ...options } = {}, agent: more = {}, turns, env } = {}) {
  const ran = [];
  const counted = (input, context) => {
    ran.push({ input: structuredClone(input), key: context.idempotencyKey });
    return run(input, context);
  };
  const bank = service({
    name: 'bank',
    tools: { pay: tool({ input: z.object({ amount: z.number() }), ...options, run: counted }) },
  });
  const model = more.model ?? calling(...(turns ?? [[pay()]]));
  const opened = await open(app({ agents: [agent({ name: 'teller', services: [bank], model, ...more })] }), { env });
  const log = await logOf(opened.env);
  const events = async (runId, type = undefined) =>
    (await log.read(`run-${runId}`, 0)).map(({ event }) => event).filter((event) => !type || event.type === type);
  return {
    ...opened,
    ran,
    model,
    log,
    events,
    ask: (options = {}) => opened.runtime.run('teller', 'Pay.', options),
    /** The results in the model's latest request. */
    told: () => model.requests.at(-1).toolResults.map(({ value }) => value),
    /** How each call ended, as `status` or `status:code`. */
    endings: async (runId) =>
      (await events(runId, 'StepEnded'))
        .filter(({ path }) => path.includes('/call-'))
        .map(({ status, errorCode }) => [status, errorCode].filter(Boolean).join(':')),
  };
}
