import type { Timers } from '../../commands/ports.ts';
import type { EventLog } from '../../projections/ports.ts';
import { TIMED_OUT, within } from '../worker/waiting.ts';

/** Kubernetes gives a probe one second, unless it is told otherwise. */
const PROBE_MS = 900;

/** Gives undefined for a failure or a late answer. However many callers there are, one question at a time is out. */
export function probe<Answer>(timers: Timers, ask: () => Promise<Answer>): () => Promise<Answer | undefined> {
  let latest: Promise<Answer | undefined> | undefined;
  const askInTime = async (): Promise<Answer | undefined> => {
    const asked = ask()
      .catch(() => undefined)
      .finally(() => {
        latest = undefined;
      });
    const answer = await within(timers, PROBE_MS, asked);
    return answer === TIMED_OUT ? undefined : answer;
  };
  return () => {
    latest ??= askInTime();
    return latest;
  };
}

export function storeProbe(timers: Timers, log: EventLog): () => Promise<boolean> {
  const head = probe(timers, async () => log.head());
  return async () => (await head()) !== undefined;
}
