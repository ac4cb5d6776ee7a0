import type { Database } from 'better-sqlite3';
import { openSqlite } from '../../sqlite.ts';

/** "rfld" in ASCII. */
const APPLICATION_ID = 0x72666c64;
const FORMAT = 1;

// AUTOINCREMENT keeps a position from being used again after its row is erased.
// The two texts come last, so that the other columns are read without touching overflow pages.
export const SCHEMA = `
  CREATE TABLE streams (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
  ) STRICT;
  CREATE TABLE events (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    stream_id INTEGER NOT NULL,
    version INTEGER NOT NULL,
    size INTEGER NOT NULL,
    id TEXT NOT NULL,
    type TEXT NOT NULL,
    at INTEGER NOT NULL,
    schema_version INTEGER NOT NULL,
    correlation_id TEXT NOT NULL,
    causation_id TEXT,
    facts TEXT NOT NULL,
    content TEXT,
    UNIQUE (stream_id, version)
  ) STRICT;
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT};`;

type Identity = { applicationId: number; format: number; objects: number };

/** Opens a connection to the event store's file. Whichever connection comes first creates the store. */
export function openStoreFile(url: string, { durable }: { durable: boolean }): Database {
  let database: Database | undefined;
  try {
    database = openSqlite(url, { durable, inspect: identify });
    if (identify(database) === 'blank') database.transaction(create).immediate(database);
    return database;
  } catch (cause) {
    database?.close();
    throw new Error(`${(cause as Error).message.replace(/\.?$/, '.')} Check EVENT_STORE_URL.`, { cause });
  }
}

function create(database: Database): void {
  // Another process may have done it while this one waited for the lock.
  if (identify(database) === 'blank') database.exec(SCHEMA);
}

/** Throws for a database that this refold must not write to. */
function identify(database: Database): 'blank' | 'store' {
  // One statement, so that it cannot see half of another process's creation.
  const { applicationId, format, objects } = database
    .prepare(
      `SELECT application_id AS applicationId, user_version AS format, (SELECT count(*) FROM sqlite_schema) AS objects
       FROM pragma_application_id, pragma_user_version`,
    )
    .get() as Identity;
  if (applicationId === 0 && format === 0 && objects === 0) return 'blank';
  if (applicationId !== APPLICATION_ID) throw new Error('it is not a refold event store');
  if (format > FORMAT)
    throw new Error(`it has format ${format}, and this refold reads up to ${FORMAT}. Upgrade refold`);
  return 'store';
}
