import type { Database } from 'better-sqlite3';
import { Kysely, SqliteDialect } from 'kysely';
import type { ReadDatabase, Sql } from '../../../projections/tables/database.ts';
import { openSqlite } from '../sqlite.ts';
import { sqliteDialect } from './sqlite-dialect.ts';
import { sqliteSessions } from './sqlite-session.ts';

/** "rftb" in ASCII. */
const APPLICATION_ID = 0x72667462;
/** Waiting for a lock blocks the event loop, and with it every run. The projector tries again instead. */
const BUSY_TIMEOUT_MS = 100;

export function openSqliteTables(url: string): ReadDatabase {
  // A commit that a power cut undoes takes its checkpoint with it, and is folded again.
  const database = openSqlite(url, { durable: false, inspect: identify });
  try {
    if (identify(database) === 'blank') database.transaction(claim).immediate(database);
    database.pragma(`busy_timeout = ${BUSY_TIMEOUT_MS}`);
    // Erased text must not stay in free pages.
    database.pragma('secure_delete = ON');
    // A swap renames tables while someone's own view may name one that was just dropped.
    database.pragma('legacy_alter_table = ON');
  } catch (error) {
    database.close();
    throw error;
  }
  const sql: Sql = new Kysely({ dialect: new SqliteDialect({ database }) });
  return {
    sql,
    dialect: sqliteDialect(database),
    inSession: sqliteSessions(database, sql),
    close: async () => void database.close(),
  };
}

function claim(database: Database): void {
  // Another process may have made something of it while this one waited for the lock.
  if (identify(database) === 'blank') database.pragma(`application_id = ${APPLICATION_ID}`);
}

/** Throws for anyone else's database, because a refold drops tables with names as common as `messages`. */
function identify(database: Database): 'blank' | 'tables' {
  const { applicationId, objects } = database
    .prepare(
      `SELECT application_id AS applicationId, (SELECT count(*) FROM sqlite_schema) AS objects
       FROM pragma_application_id`,
    )
    .get() as { applicationId: number; objects: number };
  if (applicationId === APPLICATION_ID) return 'tables';
  if (applicationId === 0 && objects === 0) return 'blank';
  throw new Error('it holds an event store or other data, and the tables need a file of their own');
}
