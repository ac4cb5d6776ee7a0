import { scriptedModel } from 'refold/testing';
import { expect } from 'vitest';
import { evolve } from '../../aggregates/run/evolve.ts';
import { initial } from '../../aggregates/run/state.ts';
import * as threads from '../../aggregates/thread/state.ts';
import { modelRequestOf, requestDigestOf } from '../../projections/model-request.ts';
import { openBank, pay } from '../library/bank.ts';

export const isSummary = ({ system }) => system.startsWith('You keep the summary');

/** What memory brought back, parsed. */
export function rememberedIn({ messages: [{ text }] }) {
  return text.startsWith('From earlier') ? JSON.parse(text.slice(text.indexOf('\n'))) : {};
}

export const textsIn = ({ messages }) =>
  messages.map(({ text }) => text).filter((text) => !text.startsWith('From earlier'));

/** Joins the questions that it is given to the summary so far. */
export function listQuestions({ userText }) {
  const { summary, messages } = JSON.parse(userText);
  const questions = messages.filter(({ role }) => role === 'user').map(({ text }) => text.split(' ')[0]);
  return { text: [summary, ...questions].filter(Boolean).join(','), usage: { inputTokens: 70, outputTokens: 7 } };
}

/** It pays twice when the question says "pay", and otherwise says "Ok." */
export const modelWith = (summarize = listQuestions) =>
  scriptedModel((request) => {
    if (isSummary(request)) return summarize(request);
    const mustPay = request.userText.includes('pay') && request.toolResults.length === 0;
    return mustPay ? { toolCalls: [pay({ amount: 1 }), pay({ amount: 2 })] } : 'Ok.';
  });

export async function openDesk(memory, { model = modelWith(), ...options } = {}) {
  const bank = await openBank({ agent: { memory, model }, ...options });
  const runs = [];
  async function say(...questions) {
    for (const question of questions) runs.push(await bank.runtime.run('teller', question, { threadId: 't' }));
    return runs.at(-1);
  }
  return { ...bank, runs, say, last: () => model.requests.at(-1) };
}

export const eventsOf = async (log, stream) => (await log.read(stream, 0)).map(({ event }) => event);

/** Rebuilds each request of the thread `t` from the log as it is now, and holds it to its recorded digest. */
export async function expectRebuildable(log) {
  const thread = (await eventsOf(log, 'thread-t')).reduce(threads.evolve, threads.initial);
  let compared = 0;
  for (const runId of thread.turns.keys()) {
    const events = await eventsOf(log, `run-${runId}`);
    const [{ content: definition }] = await eventsOf(log, `definition-${events[0].definitionChecksum}`);
    let [run, rebuilt] = [initial, undefined];
    for (const event of events) {
      run = evolve(run, event);
      const step = run.steps.get(event.path);
      if (event.type === 'StepStarted' && step.kind === 'model') {
        rebuilt = requestDigestOf(modelRequestOf(run, definition, step, thread));
      }
      if (!event.modelCall) continue;
      expect(rebuilt).toBe(event.modelCall.requestDigest);
      compared++;
    }
  }
  expect(compared).toBeGreaterThanOrEqual(thread.turns.size);
}
