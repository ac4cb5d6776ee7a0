import { type Expression, type SqlBool, sql } from 'kysely';
import { isAdmin, type Principal } from '../../aggregates/principal.ts';
import { storableText } from './storable.ts';

/** `pins` are the columns in which it allows only one value, which is how a list finds its index. */
export type Condition = Expression<SqlBool> & { pins?: readonly string[] };

const pinning = (condition: Condition, pins: readonly string[]): Condition => Object.assign(condition, { pins });

const both = (one: Condition, other: Condition): Condition =>
  pinning(sql`${one} and ${other}`, [...(one.pins ?? []), ...(other.pins ?? [])]);

const ALWAYS: Condition = sql`1 = 1`;
const NEVER: Condition = sql`1 = 0`;

/** Text that the tables cannot hold must match nothing, because as U+FFFD it could be someone else's name. */
const isStorable = (text: string): boolean => storableText(text) === text;

/** Undefined stands for null. */
export function equals(column: string, value: string | undefined): Condition {
  if (value === undefined) return pinning(sql`${sql.ref(column)} is null`, [column]);
  return isStorable(value) ? pinning(sql`${sql.ref(column)} = ${value}`, [column]) : NEVER;
}

export const isOneOf = (column: string, values: readonly string[]): Condition =>
  values.some(isStorable) ? sql`${sql.ref(column)} in (${sql.join(values.filter(isStorable))})` : NEVER;

/** `maySee`, in SQL. */
export function maySeeRow(who: Principal): Condition {
  if (isAdmin(who)) return who.tenant === undefined ? ALWAYS : equals('tenant', who.tenant);
  return both(equals('tenant', who.tenant), equals('user_id', who.id));
}

/** `maySeeWait`, in SQL. */
export function maySeeInterrupt(who: Principal): Condition {
  if (isAdmin(who) || who.scopes.length === 0) return maySeeRow(who);
  const approves = who.scopes.includes('*') ? sql`approver_scope is not null` : isOneOf('approver_scope', who.scopes);
  return both(equals('tenant', who.tenant), sql`(${equals('user_id', who.id)} or ${approves})`);
}
