import { z } from 'zod';
import { parseJson } from '../../aggregates/json.ts';
import { invalid, ok, type Result } from '../../aggregates/refusal.ts';
import type { Column } from './columns.ts';

/** The values that a row is ordered by. */
export type SortKey = readonly unknown[];

export const cursorOf = (key: SortKey): string => Buffer.from(JSON.stringify(key)).toString('base64url');

function fits({ type }: Column, value: unknown): boolean {
  if (type === 'time') return z.iso.datetime().safeParse(value).success;
  return type === 'integer' ? Number.isSafeInteger(value) : typeof value === 'string';
}

export function parseCursor(cursor: string, columns: readonly Column[]): Result<SortKey> {
  const key = parseJson(Buffer.from(cursor, 'base64url').toString());
  return Array.isArray(key) && key.length === columns.length && columns.every((column, at) => fits(column, key[at]))
    ? ok(key)
    : invalid({ field: 'cursor', reason: 'must be a next_cursor that this list gave' });
}
