import { setMaxListeners } from 'node:events';
import type { Context } from '../commands/context.ts';
import { expireRun, expireThread } from '../commands/erase.ts';
import { StoreUnavailable } from '../commands/ports.ts';
import type { Logger } from '../projections/ports.ts';
import type { Tables } from '../projections/tables/index.ts';
import { firstOf, repeatedly } from './worker/waiting.ts';

export type RetentionPorts = { context: Context; tables: Tables; logger: Logger };

/** The start has the process to itself. */
const FIRST_SWEEP_AFTER_MS = 1000;
const SWEEPS_PER_RETENTION = 10;
const MIN_PAUSE_MS = 100;
const MAX_PAUSE_MS = 600_000;
/** So many are erased at once, and then other work has its turn. */
const PAGE_CANDIDATES = 16;

const EXPIRE = { thread: expireThread, run: expireRun };

/**
 * Gives how many it erased. The tables only suggest: each aggregate decides on its own state, so tables that lag, or
 * several nodes that sweep at once, do no harm.
 */
async function sweep(
  { context, tables, logger }: RetentionPorts,
  kind: keyof typeof EXPIRE,
  before: string,
  signal: AbortSignal,
): Promise<number> {
  const expire = (id: string): Promise<boolean> =>
    EXPIRE[kind](context, id, before, signal).catch((err: unknown) => {
      if (err instanceof StoreUnavailable) throw err;
      // One stream that cannot be read must not keep all that come after it.
      logger.error({ err, [`${kind}Id`]: id }, `Retention cannot erase a ${kind}.`);
      return false;
    });
  let count = 0;
  for (let cursor: string | undefined; !signal.aborted; await context.timers.idle()) {
    const page = await tables.listExpired(kind, before, { limit: PAGE_CANDIDATES, cursor });
    if (!page.ok) throw new Error(page.refusal.message);
    count += (await Promise.all(page.value.rows.map(expire))).filter(Boolean).length;
    if (page.value.nextCursor === null) break;
    cursor = page.value.nextCursor;
  }
  return count;
}

/** Erases idle threads, and ended runs that have no thread, once they are older than `retentionMs`. */
export function startRetention(ports: RetentionPorts, retentionMs: number): { stop(): Promise<void> } {
  const { logger } = ports;
  const { timers, clock } = ports.context;
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const pauseMs = Math.min(Math.max(retentionMs / SWEEPS_PER_RETENTION, MIN_PAUSE_MS), MAX_PAUSE_MS);
  const sweepAll = async (): Promise<void> => {
    const before = new Date(Math.max(Date.parse(clock.now()) - retentionMs, 0)).toISOString();
    const threads = await sweep(ports, 'thread', before, signal);
    const runs = await sweep(ports, 'run', before, signal);
    if (threads + runs > 0) logger.info({ threads, runs }, 'Erased what was older than RETENTION_DAYS.');
  };
  const sweeping = firstOf(timers, { poll: Math.min(FIRST_SWEEP_AFTER_MS, pauseMs) }, signal).then(() =>
    repeatedly({ timers, logger, signal }, 'The retention sweep', pauseMs, sweepAll),
  );
  return {
    stop() {
      stopping.abort();
      return sweeping;
    },
  };
}
