import { type Column, isContent, type Table } from './columns.ts';
import type { Dialect, StoredRow } from './database.ts';
import { omitted, storable } from './storable.ts';

/** Of a row's text and JSON. Escaping can double it, and a statement must fit MariaDB's packet of 16 MiB. */
const MAX_ROW_BYTES = 7 * 1024 * 1024;
const MAX_BYTES_PER_UNIT = 3;

export function encodeValue(dialect: Dialect, column: Column, value: unknown): unknown {
  const held = value === null || value === undefined ? null : storable(column, value);
  const { toDriver } = dialect.types[column.type];
  return toDriver && held !== null ? toDriver(held) : held;
}

export function charactersIn(row: StoredRow): number {
  let characters = 0;
  for (const name in row) {
    const value = row[name];
    if (typeof value === 'string') characters += value.length;
  }
  return characters;
}

function omitLargestUntilItFits(table: Table, row: StoredRow): void {
  const sizes = Object.entries(table.columns)
    .filter(([, column]) => isContent(column))
    .map(([name]) => ({ name, bytes: Buffer.byteLength((row[name] as string | null) ?? '') }));
  let total = 0;
  for (const { name, bytes } of sizes.sort((one, other) => one.bytes - other.bytes)) {
    total += bytes;
    if (total > MAX_ROW_BYTES) row[name] = omitted('too_large');
  }
}

/** Throws for a row that the table would refuse, which would otherwise pass for an outage and be retried for ever. */
export function encodeRow(dialect: Dialect, table: Table, row: Record<string, unknown>): StoredRow {
  const stored: StoredRow = {};
  for (const name in table.columns) {
    const column = table.columns[name] as Column;
    const value = encodeValue(dialect, column, row[name]);
    if (value === null && !column.nullable) throw new Error(`${table.name}.${name} has no value.`);
    stored[name] = value;
  }
  if (charactersIn(stored) * MAX_BYTES_PER_UNIT > MAX_ROW_BYTES) omitLargestUntilItFits(table, stored);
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
