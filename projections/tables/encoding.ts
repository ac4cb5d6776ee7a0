import { MAX_BYTES_PER_UNIT } from '../../aggregates/text.ts';
import { memoized } from '../memoized.ts';
import { type Column, isContent, type Table } from './columns.ts';
import type { Dialect, StoredRow } from './database.ts';
import { omitted, storable } from './storable.ts';

/** Of a row's text and JSON. Escaping can double it, and a statement must fit MariaDB's packet of 16 MiB. */
const MAX_ROW_BYTES = 7 * 1024 * 1024;

export function encodeValue(dialect: Dialect, column: Column, value: unknown): unknown {
  if (value === null || value === undefined) return null;
  const held = storable(column, value);
  const { toDriver } = dialect.types[column.type];
  return toDriver && held !== null ? toDriver(held) : held;
}

/** Values in the order of the table's columns. An object with that many keys is far slower to make and to read. */
export type EncodedRow = unknown[];

export function charactersIn(values: readonly unknown[]): number {
  let characters = 0;
  for (const value of values) if (typeof value === 'string') characters += value.length;
  return characters;
}

function omitLargestUntilItFits(table: Table, values: EncodedRow): void {
  const sizes = Object.values(table.columns).flatMap((column, index) =>
    isContent(column) ? { index, bytes: Buffer.byteLength((values[index] as string | null) ?? '') } : [],
  );
  let total = 0;
  for (const { index, bytes } of sizes.sort((one, other) => one.bytes - other.bytes)) {
    total += bytes;
    if (total > MAX_ROW_BYTES) values[index] = omitted('too_large');
  }
}

const columnLists = new WeakMap<Table['columns'], [string, Column][]>();

/** Throws for a row that the table would refuse, which would otherwise pass for an outage and be retried for ever. */
export function encodeRow(dialect: Dialect, table: Table, row: Record<string, unknown>): EncodedRow {
  const values = memoized(columnLists, table.columns, Object.entries).map(([name, column]) => {
    const value = encodeValue(dialect, column, row[name]);
    if (value === null && !column.nullable) throw new Error(`${table.name}.${name} has no value.`);
    return value;
  });
  if (charactersIn(values) * MAX_BYTES_PER_UNIT > MAX_ROW_BYTES) omitLargestUntilItFits(table, values);
  return values;
}

export function decodeRow(dialect: Dialect, table: Table, stored: StoredRow): Record<string, unknown> {
  const row: Record<string, unknown> = {};
  for (const [name, { type }] of Object.entries(table.columns)) {
    const { fromDriver } = dialect.types[type];
    row[name] = fromDriver && stored[name] !== null ? fromDriver(stored[name]) : stored[name];
  }
  return row;
}
