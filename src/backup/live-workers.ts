import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Coordination } from '../worker/coordination.ts';

const POLL_MS = 100;
/** A worker beats ten times in its lease. */
const WATCHED_PART_OF_LEASE = 0.3;

/** A killed worker leaves its heartbeat behind, so only one that changes counts. */
export async function hasLiveWorker(coordination: Pick<Coordination, 'beat' | 'forget'>): Promise<boolean> {
  const self = randomUUID();
  const others = async () => (await coordination.beat(self, POLL_MS)).filter(({ workerId }) => workerId !== self);
  try {
    const first = await others();
    const counts = new Map(first.map(({ workerId, count }) => [workerId, count]));
    const watchMs = Math.max(0, ...first.map(({ leaseMs }) => leaseMs * WATCHED_PART_OF_LEASE));
    for (let waitedMs = 0; waitedMs < watchMs; waitedMs += POLL_MS) {
      await sleep(POLL_MS);
      if ((await others()).some(({ workerId, count }) => counts.get(workerId) !== count)) return true;
    }
    return false;
  } finally {
    await coordination.forget(self);
  }
}
