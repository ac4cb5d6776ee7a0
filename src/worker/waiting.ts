import { StoreUnavailable, type Timers } from '../../commands/ports.ts';
import type { Logger } from '../../projections/ports.ts';

const FIRST_STORE_RETRY_MS = 50;
const MAX_STORE_RETRY_MS = 2000;

/**
 * What a timer is for, which tells a test's clock how to skip time: it stops at each `alarm`, and at the end of each
 * `pause` in a piece of work, and has each `poll` look once at every stop. A timer with no purpose limits how long real
 * work may take, and so is never skipped.
 */
export type Purpose = 'alarm' | 'pause' | 'poll';

export type PurposeTimers = {
  after(delayMs: number, callback: () => void, purpose?: Purpose): () => void;
  /** A test's clock stays where it is until this round of upkeep is over. */
  holdFor?(round: Promise<void>): void;
};

/** Resolves after the first of the delays, or as soon as the signal aborts. */
export function firstOf(
  timers: PurposeTimers,
  delaysMs: { [Each in Purpose]?: number },
  signal?: AbortSignal,
): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const wake = (): void => {
      for (const cancel of cancels) cancel();
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const cancels = Object.entries(delaysMs).map(([purpose, ms]) => timers.after(ms, wake, purpose as Purpose));
    signal?.addEventListener('abort', wake);
  });
}

/** Resolves after the delay, or as soon as the signal aborts. */
export const sleep = (timers: Timers, delayMs: number, signal?: AbortSignal): Promise<void> =>
  firstOf(timers, { pause: delayMs }, signal);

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
      await firstOf(timers, { poll: delayMs }, signal);
    }
  }
}

/** Runs the work again and again, with a pause in between, until the signal aborts. A spell of failures is logged once. */
export async function repeatedly(
  { timers, logger, signal }: { timers: PurposeTimers; logger: Logger; signal: AbortSignal },
  what: string,
  pauseMs: number,
  work: () => Promise<void>,
): Promise<void> {
  let failing = false;
  while (!signal.aborted) {
    try {
      const round = work();
      timers.holdFor?.(round);
      await round;
      failing = false;
    } catch (err) {
      if (!failing && !signal.aborted) logger.error({ err }, `${what} failed. Trying again.`);
      failing = true;
    }
    await firstOf(timers, { poll: pauseMs }, signal);
  }
}
