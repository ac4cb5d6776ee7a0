import type { Column, Table } from './columns.ts';
import type { Dialect, StoredRow } from './database.ts';

const REPLACEMENT = '\uFFFD';

/** How JSON.stringify writes NUL and a lone surrogate. An escaped backslash is matched so as to be stepped over. */
const UNSTORABLE_ESCAPE = /\\(?:\\|u0000|ud[89a-f][0-9a-f]{2})/g;

/** Some database refuses each of NUL and a lone surrogate, and all must hold the same rows. */
export const storableText = (text: string): string => text.toWellFormed().replaceAll('\0', REPLACEMENT);

const storableJson = (value: unknown): string =>
  JSON.stringify(value).replace(UNSTORABLE_ESCAPE, (found) => (found === '\\\\' ? found : REPLACEMENT));

function storable({ type }: Column, value: unknown): unknown {
  if (type === 'json') return storableJson(value);
  return type === 'integer' || type === 'money' || type === 'boolean' ? value : storableText(value as string);
}

export function encodeValue(dialect: Dialect, column: Column, value: unknown): unknown {
  const { toDriver } = dialect.types[column.type];
  return toDriver ? toDriver(storable(column, value)) : storable(column, value);
}

/** Throws for a row that the table would refuse, which would otherwise pass for an outage and be retried for ever. */
export function encodeRow(dialect: Dialect, table: Table, row: Record<string, unknown>): StoredRow {
  const stored: StoredRow = {};
  for (const [name, column] of Object.entries(table.columns)) {
    const value = row[name] ?? null;
    if (value === null && !column.nullable) throw new Error(`${table.name}.${name} has no value.`);
    stored[name] = value === null ? null : encodeValue(dialect, column, value);
  }
  return stored;
}

export function decodeRow(dialect: Dialect, table: Table, stored: StoredRow): Record<string, unknown> {
  const row: Record<string, unknown> = {};
  for (const [name, { type }] of Object.entries(table.columns)) {
    const { fromDriver } = dialect.types[type];
    row[name] = fromDriver && stored[name] !== null ? fromDriver(stored[name]) : stored[name];
  }
  return row;
}
