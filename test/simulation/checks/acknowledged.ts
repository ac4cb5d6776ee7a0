import { isDeepStrictEqual } from 'node:util';
import { request } from '../story/requests.ts';
import type { MakeCheck } from './check.ts';

/** The simulated log loses nothing, so it is enough that the fact is there by the time that the client hears of it. */
export const acknowledged: MakeCheck = (world, insist) => ({
  acknowledged(told) {
    const run = world.history.runs.get(told.runId);
    insist(run, `The start of ${told.runId} was acknowledged, and the log lacks it.`);
    if (told.what === 'cancel') {
      const isRecorded = run?.cancelledAtMs !== undefined || run?.concluded || run?.isFailing;
      insist(isRecorded, `The cancel of ${told.runId} was acknowledged, and the log lacks it.`);
    }
    if (told.what === 'answer' && told.answer.resolution === 'resolved') {
      const { waitId, payload } = told.answer;
      const recorded = run?.waits.get(waitId)?.ended?.content?.payload;
      insist(
        isDeepStrictEqual(recorded, payload),
        `An answer to ${told.runId} was acknowledged, and the log lacks it.`,
      );
    }
  },

  /** A thread holds each turn's question and answer once, and a result for every call. */
  async atRest() {
    const turns = [...world.history.runs.values()].filter(
      ({ created }) => created.agentCode === 'teller' && !created.deferredFrom,
    );
    for (const threadId of new Set(turns.flatMap(({ created }) => created.threadId ?? []))) {
      const messages = (await request(world, ({ runtime }) => runtime.messages(threadId))) ?? [];
      const count = (text: string): number => messages.filter(({ content }) => content === text).length;
      for (const { id, created, ended } of turns) {
        if (created.threadId !== threadId) continue;
        const [least, told] = [ended?.status === 'success' ? 1 : 0, [count(id), count(`Done with ${id}.`)]];
        insist(
          told.every((times) => times >= least && times <= 1),
          `Thread ${threadId} has ${id}'s messages ${told} times.`,
        );
      }
      const calls = messages.flatMap(({ toolCalls = [] }) => toolCalls.map(({ id }) => id));
      const results = messages.flatMap(({ toolCallId }) => toolCallId ?? []);
      insist(String(calls.sort()) === String(results.sort()), `In thread ${threadId}, calls and results do not match.`);
    }
  },
});
