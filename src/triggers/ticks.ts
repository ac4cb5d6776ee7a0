import { Cron } from 'croner';
import type { Schedule } from '../../aggregates/trigger/trigger.ts';

/** `latestMs` is at or before the moment, and `nextMs` after it. Each is infinite where there is no such tick. */
export type Ticks = { latestMs: number; nextMs: number };

const SECOND_MS = 1000;

/** Ticks follow from the schedule alone, so every process finds the same. Throws for a pattern that cannot be read. */
export function ticksAround(schedule: Schedule, nowMs: number): Ticks {
  if ('everyMs' in schedule) {
    const latestMs = nowMs - (nowMs % schedule.everyMs);
    return { latestMs, nextMs: latestMs + schedule.everyMs };
  }
  // Given no function, croner sets no timer. The rule makes "30 2,14 * * *" a time of day, as "30 2 * * *" is.
  const cron = new Cron(schedule.cron, { timezone: schedule.timezone, fixedTimeRule: 'no-wildcard' });
  const secondMs = nowMs - (nowMs % SECOND_MS);
  return {
    latestMs: cron.previousRuns(1, new Date(secondMs + SECOND_MS))[0]?.getTime() ?? -Infinity,
    nextMs: cron.nextRun(new Date(secondMs))?.getTime() ?? Infinity,
  };
}
