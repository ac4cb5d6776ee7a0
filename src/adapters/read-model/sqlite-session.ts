import Sqlite, { type Database } from 'better-sqlite3';
import type { Lock, ReadDatabase, Sql } from '../../../projections/tables/database.ts';
import { isContention } from '../../../projections/tables/fault.ts';
import { sqliteDialect } from './sqlite-dialect.ts';

/** A database in memory has no file beside it, so this is all of its lock. */
const rebuilding = new WeakSet<Database>();

/**
 * A transaction already keeps other processes off the schema. A rebuild spans many, so its lock is a transaction on an
 * empty file beside the database, which the system ends with the process.
 */
export function sqliteSessions(database: Database, sql: Sql): ReadDatabase['inSession'] {
  return async (work) => {
    let held: Database | undefined;
    async function lock(name: Lock): Promise<boolean> {
      if (name === 'schema') return true;
      if (rebuilding.has(database)) return held !== undefined;
      const file = new Sqlite(database.memory ? ':memory:' : `${database.name}-rebuild`, { timeout: 0 });
      try {
        held = file.exec('pragma journal_mode = memory; begin immediate');
        rebuilding.add(database);
      } catch (error) {
        file.close();
        if (!isContention(error)) throw error;
      }
      return held !== undefined;
    }
    try {
      return await work({ sql, dialect: sqliteDialect(database), lock });
    } finally {
      if (held) rebuilding.delete(database);
      held?.close();
    }
  };
}
