import { StoreUnavailable, type Timers } from '../../commands/ports.ts';
import type { Logger } from '../../projections/ports.ts';

const FIRST_STORE_RETRY_MS = 50;
const MAX_STORE_RETRY_MS = 2000;

/** Resolves after the delay, or as soon as the signal aborts. */
export function sleep(timers: Timers, delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const wake = (): void => {
      cancel();
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const cancel = timers.after(delayMs, wake);
    signal?.addEventListener('abort', wake);
  });
}

export const TIMED_OUT = Symbol('timed out');

/** The work goes on after the time is up: only the waiting ends. */
export function within<Value>(
  timers: Timers,
  timeoutMs: number,
  work: Promise<Value>,
): Promise<Value | typeof TIMED_OUT> {
  return new Promise((resolve, reject) => {
    const cancel = timers.after(timeoutMs, () => resolve(TIMED_OUT));
    work.then(resolve, reject).finally(cancel);
  });
}

/** Repeats the work for as long as the store is out, so that an outcome in hand is not lost to a full disk. */
export async function persistently<Value>(
  { timers, logger, signal }: { timers: Timers; logger: Logger; signal: AbortSignal },
  work: () => Promise<Value>,
): Promise<Value> {
  for (let delayMs = FIRST_STORE_RETRY_MS; ; delayMs = Math.min(delayMs * 2, MAX_STORE_RETRY_MS)) {
    try {
      return await work();
    } catch (err) {
      if (!(err instanceof StoreUnavailable) || signal.aborted) throw err;
      if (delayMs === FIRST_STORE_RETRY_MS) logger.error({ err }, 'The event store is unavailable. Trying again.');
      await sleep(timers, delayMs, signal);
    }
  }
}

/** Runs the work again and again, with a pause in between, until the signal aborts. A spell of failures is logged once. */
export async function repeatedly(
  { timers, logger, signal }: { timers: Timers; logger: Logger; signal: AbortSignal },
  what: string,
  pauseMs: number,
  work: () => Promise<void>,
): Promise<void> {
  let failing = false;
  while (!signal.aborted) {
    try {
      await work();
      failing = false;
    } catch (err) {
      if (!failing && !signal.aborted) logger.error({ err }, `${what} failed. Trying again.`);
      failing = true;
    }
    await sleep(timers, pauseMs, signal);
  }
}
