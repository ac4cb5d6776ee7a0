import { existsSync } from 'node:fs';
import { sqlitePathIn } from '../adapters/sqlite.ts';
import { kindOf, shownUrl } from '../database-urls.ts';
import { SetupError } from '../setup-error.ts';

const TIMEOUT_MS = 10_000;

/** Opening creates a store, so a command would leave one in the wrong folder or database, and take it for the real one. */
export async function requireStore(url: string): Promise<void> {
  const file = sqlitePathIn(url);
  if (file && !existsSync(file)) {
    throw new SetupError(`There is no store at ${file}. Go to the folder where the app runs, or set EVENT_STORE_URL.`);
  }
  if (kindOf(url) === 'postgres' && (await lacksStore(url))) {
    throw new SetupError(`There is no store at ${shownUrl(url)}. Check EVENT_STORE_URL.`);
  }
}

async function lacksStore(url: string): Promise<boolean> {
  const { connections } = await import('../adapters/event-store/postgres/query.ts');
  const { query, close } = connections(url, 1, TIMEOUT_MS);
  // Why a server cannot be reached is said by whoever opens it next.
  const rows = await query("SELECT WHERE to_regclass('refold_store') IS NULL").catch(() => []);
  await close();
  return rows.length > 0;
}
