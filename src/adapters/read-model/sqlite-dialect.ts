import type { Database } from 'better-sqlite3';
import { sql } from 'kysely';
import type { Dialect, SchemaObject } from '../../../projections/tables/database.ts';
import { MARK } from '../../../projections/tables/layout.ts';
import { createTable, quote, standardSql } from './standard-sql.ts';

const types: Dialect['types'] = {
  id: { sqlType: 'text' },
  code: { sqlType: 'text' },
  name: { sqlType: 'text' },
  text: { sqlType: 'text' },
  json: { sqlType: 'text', fromDriver: (text) => JSON.parse(text as string) },
  // ISO 8601 in UTC sorts as time does, and SQLite's date functions read it.
  time: { sqlType: 'text' },
  integer: { sqlType: 'integer' },
  money: { sqlType: 'real' },
  fraction: { sqlType: 'real' },
  boolean: { sqlType: 'integer', toDriver: Number, fromDriver: Boolean },
};

export const sqliteDialect = (connection: Database): Dialect => ({
  ...standardSql,
  name: 'sqlite',
  types,
  placeholder: () => '?',
  runEach(text, rows) {
    const statement = connection.prepare(text);
    for (const values of rows) statement.run(...values);
  },
  byteLength: (column) => sql`octet_length(${sql.ref(column)})`,
  through: async (_transaction, table) => quote(table),
  async findObjects(database, names) {
    // The whole file is refold's, or it would not have been opened.
    const found = sql<SchemaObject>`
      select name, ${MARK} || sql as label from sqlite_schema where name in (${sql.join(names)})`;
    return (await found.execute(database)).rows;
  },
  createTable: (table) => [createTable(types, table)],
  createView: ({ name }, select) => [`create view ${quote(name)} as ${select}`],
  scrub: 'pragma wal_checkpoint(truncate)',
});
