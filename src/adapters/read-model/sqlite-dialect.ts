import { sql } from 'kysely';
import type { Dialect } from '../../../projections/tables/database.ts';

export const sqliteDialect: Dialect = {
  name: 'sqlite',
  types: {
    id: { sqlType: 'text' },
    code: { sqlType: 'text' },
    name: { sqlType: 'text' },
    text: { sqlType: 'text' },
    json: { sqlType: 'text', fromDriver: (text) => JSON.parse(text as string) },
    // ISO 8601 in UTC sorts as time does, and SQLite's date functions read it.
    time: { sqlType: 'text' },
    integer: { sqlType: 'integer' },
    money: { sqlType: 'real' },
    boolean: { sqlType: 'integer', toDriver: Number, fromDriver: Boolean },
  },
  maxParameters: 32_766,
  upsert(insert, { columns, key }) {
    const others = Object.keys(columns).filter((name) => !key.includes(name));
    const updates = Object.fromEntries(others.map((name) => [name, sql.ref(`excluded.${name}`)]));
    return insert.onConflict((conflict) => conflict.columns(key).doUpdateSet(updates));
  },
  byteLength: (column) => sql`octet_length(${sql.ref(column)})`,
};
