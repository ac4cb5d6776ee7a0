import { setMaxListeners } from 'node:events';
import type { Schedule, Trigger } from '../../aggregates/trigger/trigger.ts';
import type { Context } from '../../commands/context.ts';
import { adoptSchedule, fireTick } from '../../commands/triggers/schedule.ts';
import type { Logger } from '../../projections/ports.ts';
import { unwrap } from '../library-requests.ts';
import { firstOf } from '../worker/waiting.ts';
import { ticksAround } from './ticks.ts';

type Adopted = { trigger: Trigger; schedule: Schedule; sinceMs: number };

/** Timers do not notice a clock that is set, or a machine that slept. */
const MAX_SLEEP_MS = 10_000;
const RETRY_MS = 1000;

async function keep(context: Context, logger: Logger, adopted: Adopted, signal: AbortSignal): Promise<void> {
  const { trigger, schedule } = adopted;
  const now = (): number => Date.parse(context.clock.now());
  let { sinceMs } = adopted;
  let firedMs: number | undefined;
  let isFailing = false;
  while (!signal.aborted) {
    const nowMs = now();
    // A schedule that was adopted by a clock far ahead must not stay silent until then.
    sinceMs = Math.min(sinceMs, nowMs);
    const { latestMs, nextMs } = ticksAround(schedule, nowMs);
    try {
      if (latestMs > sinceMs && latestMs !== firedMs) unwrap(await fireTick(context, trigger, latestMs));
      firedMs = latestMs;
      isFailing = false;
    } catch (err) {
      if (!isFailing)
        logger.error({ err, agentCode: trigger.agentCode }, 'A scheduled run cannot start. Trying again.');
      isFailing = true;
    }
    await firstOf(context.timers, { alarm: nextMs - now(), poll: isFailing ? RETRY_MS : MAX_SLEEP_MS }, signal);
  }
}

/** Resolves once each schedule is on record. Every process fires every tick, and the tick's run id lets one win. */
export async function startScheduler(context: Context, logger: Logger): Promise<{ stop(): Promise<void> }> {
  const adopt = async (trigger: Trigger, schedule: Schedule): Promise<Adopted> => {
    const since = unwrap(await adoptSchedule(context, trigger.agentCode, schedule));
    return { trigger, schedule, sinceMs: Date.parse(since) };
  };
  const adopted = await Promise.all(
    context.catalog.triggers().flatMap((trigger) => ('schedule' in trigger ? [adopt(trigger, trigger.schedule)] : [])),
  );
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const keeping = adopted.map((each) => keep(context, logger, each, stopping.signal));
  return {
    async stop() {
      stopping.abort();
      await Promise.all(keeping);
    },
  };
}
