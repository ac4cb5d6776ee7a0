import { systemClock, systemTimers } from '../../src/adapters/system.ts';
import { startEngine } from '../../src/engine.ts';
import { readSettings } from '../../src/settings.ts';

export const ROOT = { id: 'root', roles: ['admin'], scopes: ['*'], attributes: {} };

/** A clock that runs on from this moment, whatever the calendar says. */
export function timeFrom(startMs) {
  const offsetMs = startMs - Date.now();
  return { clock: { ...systemClock, now: () => new Date(Date.now() + offsetMs).toISOString() }, timers: systemTimers };
}

/** Health checks are off, so that nothing calls the addresses in a store. */
export const settingsOf = (env) =>
  readSettings({
    LOG_LEVEL: 'silent',
    RATE_LIMIT_SCOPES: 'none',
    A2A_HEALTH_CHECK_INTERVAL_SECONDS: '0',
    WORKER_LEASE_SECONDS: '3',
    ...env,
  });

export const startAt = (time, app, env) => startEngine(app, settingsOf(env), { time, anonymous: ROOT });
