import Sqlite, { type Database } from 'better-sqlite3';
import { Kysely, SqliteDialect } from 'kysely';
import { ALL_TABLES } from '../../../projections/tables/all-tables.ts';
import { checkpoints, START } from '../../../projections/tables/checkpoint.ts';
import type { ReadDatabase, Sql } from '../../../projections/tables/database.ts';
import { resetTables } from '../../../projections/tables/layout.ts';
import { sqliteDialect } from '../../../src/adapters/read-model/sqlite-dialect.ts';
import { sqliteSessions } from '../../../src/adapters/read-model/sqlite-session.ts';

/** The SQLite databases that the nodes share, in memory. With `isBlank`, the nodes must make the tables. */
export type Databases = { coordination: Database; tables: Database; isBlank: boolean };

export function readDatabaseOn(database: Database, dialect = new SqliteDialect({ database })): ReadDatabase {
  const sql: Sql = new Kysely({ dialect });
  return { sql, dialect: sqliteDialect(database), inSession: sqliteSessions(database, sql), close: async () => {} };
}

function open(): Database {
  const database = new Sqlite(':memory:');
  database.pragma('legacy_alter_table = ON');
  return database;
}

function keepingStatements(database: Database): Database {
  const prepare = database.prepare.bind(database);
  const statements = new Map<string, ReturnType<typeof prepare>>();
  return Object.assign(database, {
    prepare(text: string) {
      if (!statements.has(text)) statements.set(text, prepare(text));
      return statements.get(text);
    },
  });
}

// Making tables and statements would take longer than all the rest of a seed, so most seeds empty and reuse these.
const kept = { coordination: keepingStatements(open()), tables: keepingStatements(open()) };

export const makeKeptTables = (): Promise<unknown> =>
  readDatabaseOn(kept.tables).inSession((session) => resetTables(session, undefined));

function emptyTables(database: Database): void {
  for (const { name } of ALL_TABLES) database.prepare(`delete from ${name}`).run();
  const columns = Object.keys(START).map((column) => `${column} = :${column}`);
  database.prepare(`update ${checkpoints.name} set ${columns}`).run(START);
}

export function emptyDatabases(isBlank: boolean): Databases {
  const { coordination, tables } = kept;
  const names = coordination.prepare("select name from sqlite_schema where type = 'table'").pluck().all();
  for (const name of names) coordination.prepare(`delete from ${name}`).run();
  emptyTables(tables);
  return { coordination, tables: isBlank ? open() : tables, isBlank };
}
