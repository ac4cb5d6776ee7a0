import type { Limits } from '../../aggregates/limits.ts';
import { refusedForNow } from '../../aggregates/refusal.ts';
import type { Admit } from '../../commands/context.ts';
import type { Dependencies } from '../http/dependencies.ts';

const RETRY_MS = 5000;
/** Users take turns for slots, so one with nothing queued is served soon however long the queue is. */
const NEWCOMERS_FACTOR = 10;

const STOPPING = refusedForNow('SERVICE_UNAVAILABLE', 'The server is stopping.', 0);

/** Whether there is room for one more run of this user's. */
export const admission =
  (queue: Dependencies['queue'], { queuedPerUser, queuedRuns }: Limits, draining: AbortSignal): Admit =>
  (who) => {
    if (draining.aborted) return STOPPING;
    const own = queue.depthOf(who);
    if (own >= queuedPerUser) {
      return refusedForNow('RATE_LIMITED', `${own} of your runs wait for a worker (LIMIT_QUEUED_PER_USER).`, RETRY_MS);
    }
    return queue.depth() >= queuedRuns * (own === 0 ? NEWCOMERS_FACTOR : 1)
      ? refusedForNow('SERVICE_UNAVAILABLE', 'Too many runs wait for a worker (LIMIT_QUEUED_RUNS).', RETRY_MS)
      : undefined;
  };
