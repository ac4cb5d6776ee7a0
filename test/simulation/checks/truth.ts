import type { RunRecord, StepRecord } from '../history.ts';
import type { MakeCheck } from './check.ts';

/** For news of a cancel to reach a worker, and for a worker to get over a fault. */
const NOTICE_MS = 3000;

export const truth: MakeCheck = (world, insist) => {
  const { history, bank, scheduler } = world;

  function compareWithLedger(run: RunRecord, { key, ended, waits, scheduled }: StepRecord): void {
    const what = `${scheduled.path} of ${run.id}`;
    insist(ended, `${what} has no outcome, though its run has ended.`);
    // What a person said stands, even if a request that was on its way has landed since.
    if (!ended || key === undefined || waits.some((wait) => wait.ended?.decision?.match(/retry|done|failed/))) return;
    if (ended.status === 'success') {
      const { receipt } = (ended.content?.output ?? {}) as { receipt?: number | null };
      const isTrue = scheduled.name === 'bank.look' || bank.ledger[receipt ?? -1]?.key === key;
      insist(isTrue, `${what} is recorded with a receipt that the bank did not give it.`);
    } else if (ended.status !== 'unknown') {
      const isBooked = bank.ledger.some((entry) => entry.key === key);
      insist(!isBooked, `${what} took effect, and is recorded as ${ended.status} (${ended.errorCode}).`);
    }
  }

  return {
    recording(run, event) {
      if (event.type === 'StepStarted')
        insist(run.cancelledAtMs === undefined, `${event.path} of ${run.id} started after its cancel.`);
    },
    toolEnds({ runId, tag, signal }) {
      const cancelledAtMs = history.runs.get(runId)?.cancelledAtMs;
      if (cancelledAtMs === undefined || cancelledAtMs < world.troubleUntilMs + NOTICE_MS) return;
      insist(signal.aborted || scheduler.nowMs < cancelledAtMs + NOTICE_MS, `${tag} was not told of its cancel.`);
    },
    atRest() {
      for (const run of history.runs.values()) for (const step of run.steps.values()) compareWithLedger(run, step);
    },
  };
};
