import { isDeepStrictEqual } from 'node:util';
import type { MakeCheck } from './check.ts';

/** The simulated log loses nothing, so it is enough that the fact is there by the time that the client hears of it. */
export const acknowledged: MakeCheck = ({ history }, insist) => ({
  acknowledged(told) {
    const run = history.runs.get(told.runId);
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
});
