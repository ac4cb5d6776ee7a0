import type { Timers } from '../commands/ports.ts';
import type { Logger } from '../projections/ports.ts';
import { TIMED_OUT, within } from './worker/waiting.ts';

/** Kept back from running steps, for giving claims back, ending streams and closing connections. */
const CLOSING_MS = 2000;
const CLOSING_SHARE = 0.25;

/** Spends one budget on the whole of a stop. What has not closed by then is left, since the log holds every fact. */
export async function stopWithin(
  budgetMs: number,
  { timers, logger }: { timers: Timers; logger: Logger },
  stop: (stepsMs: number) => Promise<void>,
): Promise<void> {
  const stopping = stop(budgetMs - Math.min(CLOSING_MS, budgetMs * CLOSING_SHARE));
  if ((await within(timers, Math.max(budgetMs, CLOSING_MS), stopping)) !== TIMED_OUT) return;
  logger.warn({}, 'SERVER_SHUTDOWN_TIMEOUT_SECONDS ran out. A claim that was not given back lapses with the lease.');
}
