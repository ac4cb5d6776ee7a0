import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { StoreUnavailable } from '../../../commands/ports.ts';
import type { Tables } from '../../../projections/tables/index.ts';
import { readOnlyQuery } from '../../adapters/read-only-query/index.ts';
import { sqlitePathIn } from '../../adapters/sqlite.ts';
import type { Settings } from '../../settings.ts';
import { SetupError } from '../../setup-error.ts';
import { openStorage } from '../../storage.ts';
import { requireStore } from '../require-store.ts';

/** With no server running, this process is the one that fills the tables. */
const CATCH_UP_MS = 30_000;
const LOOK_MS = 2000;
const PAUSE_MS = 50;

async function whyBehind(tables: Tables, timeoutMs: number): Promise<string | undefined> {
  const deadlineMs = performance.now() + timeoutMs;
  while (!(await tables.caughtUp(Math.min(LOOK_MS, timeoutMs)))) {
    // An account that may only read is not kept waiting for what it cannot do.
    const fault = await tables.fault(0);
    if (fault && fault.kind !== 'contention') return fault.message;
    if ((await tables.lag()).stopped || performance.now() >= deadlineMs) return 'They are behind the log.';
    await sleep(PAUSE_MS);
  }
  return undefined;
}

/** Brings the tables up to the log. Gives the reason if it cannot, because they may be worth reading all the same. */
export async function catchUp(settings: Settings, timeoutMs = CATCH_UP_MS): Promise<string | undefined> {
  const file = sqlitePathIn(settings.readModelUrl);
  // A server that is down is told at once, and only once.
  if (file === undefined) for await (const _page of readOnlyQuery(settings.readModelUrl, 'select 1'));
  try {
    await requireStore(settings.eventStoreUrl);
    const { tables, close } = await openStorage({ ...settings, logLevel: 'silent' });
    return await whyBehind(tables, timeoutMs).finally(close);
  } catch (error) {
    const isExpected = error instanceof SetupError || error instanceof StoreUnavailable;
    if (!isExpected || (file !== undefined && !existsSync(file))) throw error;
    return error.message;
  }
}
