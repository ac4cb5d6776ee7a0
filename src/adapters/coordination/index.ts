import type { Database } from 'better-sqlite3';
import type { Nonces } from '../../../gateways/identity/signatures.ts';
import { kindOf } from '../../database-urls.ts';
import type { Coordination } from '../../worker/coordination.ts';
import { openStoreFile } from '../event-store/sqlite/file.ts';
import { openSqlite, sqlitePathIn } from '../sqlite.ts';
import { serverCoordination } from './server.ts';
import { sqliteCoordination } from './sqlite.ts';

type Opened = Coordination & Nonces & { close(): Promise<void> };

/** Opens connections of its own to the event store's database or, as EventStoreDB has no tables, to the read database. */
export async function openCoordination({
  eventStoreUrl,
  readModelUrl,
}: {
  eventStoreUrl: string;
  readModelUrl: string;
}): Promise<Opened> {
  const isInStore = kindOf(eventStoreUrl) !== 'esdb';
  const [url, setting] = isInStore ? [eventStoreUrl, 'EVENT_STORE_URL'] : [readModelUrl, 'READ_MODEL_URL'];
  switch (kindOf(url)) {
    case 'postgres':
      return serverCoordination((await import('./postgres.ts')).postgresServer(url), { url, setting });
    case 'mysql':
      return serverCoordination((await import('./mysql.ts')).mysqlServer(url), { url, setting });
    default:
      // All that it writes can be lost, so it waits for no disk.
      return inFile(isInStore ? openStoreFile(url, { durable: false }) : openBeside(url));
  }
}

/** A file of its own, so that a heartbeat never waits for the projector's transaction. */
function openBeside(readModelUrl: string): Database {
  const url = sqlitePathIn(readModelUrl) === ':memory:' ? readModelUrl : `${readModelUrl}.workers`;
  try {
    return openSqlite(url, { durable: false });
  } catch (cause) {
    throw new Error(`${(cause as Error).message} Check READ_MODEL_URL.`, { cause });
  }
}

async function inFile(database: Database): Promise<Opened> {
  try {
    return { ...(await sqliteCoordination(database)), close: async () => void database.close() };
  } catch (error) {
    database.close();
    throw error;
  }
}
