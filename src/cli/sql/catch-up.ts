import { existsSync } from 'node:fs';
import { StoreUnavailable } from '../../../commands/ports.ts';
import { readOnlyQuery } from '../../adapters/read-only-query/index.ts';
import { sqlitePathIn } from '../../adapters/sqlite.ts';
import { requireStore } from '../../backup/existing-store.ts';
import type { Settings } from '../../settings.ts';
import { SetupError } from '../../setup-error.ts';
import { openStorage } from '../../storage.ts';

/** With no server running, this process is the one that fills the tables. */
const CATCH_UP_MS = 30_000;

/** Brings the tables up to the log. Gives the reason if it cannot, because they may be worth reading all the same. */
export async function catchUp(settings: Settings, timeoutMs = CATCH_UP_MS): Promise<string | undefined> {
  const file = sqlitePathIn(settings.readModelUrl);
  // The projector would wait in silence for a server that is down.
  if (file === undefined) for await (const _page of readOnlyQuery(settings.readModelUrl, 'select 1'));
  try {
    await requireStore(settings.eventStoreUrl);
    const { tables, close } = await openStorage({ ...settings, logLevel: 'silent' });
    const isCaughtUp = await tables.caughtUp(timeoutMs).finally(close);
    return isCaughtUp ? undefined : 'They are behind the log.';
  } catch (error) {
    const isExpected = error instanceof SetupError || error instanceof StoreUnavailable;
    if (!isExpected || (file !== undefined && !existsSync(file))) throw error;
    return error.message;
  }
}
