import { randomBytes, randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Clock, Ids, Timers } from '../../commands/ports.ts';
import { isoTime } from './iso-time.ts';

/** Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;
const RANDOM_POOL_BYTES = 4096;

export const systemClock: Clock = { now: () => isoTime(Date.now()), monotonicMs: () => performance.now() };

export const systemTimers: Timers = {
  after(delayMs, callback) {
    const arm = (restMs: number): NodeJS.Timeout =>
      restMs <= MAX_TIMER_MS
        ? setTimeout(callback, Math.max(restMs, 0))
        : setTimeout(() => {
            timer = arm(restMs - MAX_TIMER_MS);
          }, MAX_TIMER_MS);
    let timer = arm(delayMs);
    return () => clearTimeout(timer);
  },
  idle: () => nextTurn(),
};

// Every event needs an id, and one call to the system's generator costs more than a hundred ids cut from a pool.
let pool = Buffer.alloc(0);
let used = 0;

export const randomIds: Ids = {
  uuid: () => randomUUID(),
  hex(length) {
    const bytes = Math.ceil(length / 2);
    if (used + bytes > pool.length) [pool, used] = [randomBytes(RANDOM_POOL_BYTES), 0];
    used += bytes;
    return pool.toString('hex', used - bytes, used).slice(0, length);
  },
};
