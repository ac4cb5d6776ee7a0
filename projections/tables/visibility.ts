import { type Expression, type SqlBool, sql } from 'kysely';
import { isAdmin, type Principal } from '../../aggregates/principal.ts';
import { storableText } from './encoding.ts';

export type Condition = Expression<SqlBool>;

const ALWAYS: Condition = sql`1 = 1`;
const NEVER: Condition = sql`1 = 0`;

/** Text that the tables cannot hold must match nothing, because as U+FFFD it could be someone else's name. */
const isStorable = (text: string): boolean => storableText(text) === text;

/** Undefined stands for null. */
export function equals(column: string, value: string | undefined): Condition {
  if (value === undefined) return sql`${sql.ref(column)} is null`;
  return isStorable(value) ? sql`${sql.ref(column)} = ${value}` : NEVER;
}

export const isOneOf = (column: string, values: readonly string[]): Condition =>
  values.some(isStorable) ? sql`${sql.ref(column)} in (${sql.join(values.filter(isStorable))})` : NEVER;

/** `maySee`, in SQL. */
export function maySeeRow(who: Principal): Condition {
  if (isAdmin(who)) return who.tenant === undefined ? ALWAYS : equals('tenant', who.tenant);
  return sql`${equals('tenant', who.tenant)} and ${equals('user_id', who.id)}`;
}

/** `maySeeWait`, in SQL. */
export function maySeeInterrupt(who: Principal): Condition {
  if (isAdmin(who) || who.scopes.length === 0) return maySeeRow(who);
  const approves = who.scopes.includes('*') ? sql`approver_scope is not null` : isOneOf('approver_scope', who.scopes);
  return sql`${equals('tenant', who.tenant)} and (${equals('user_id', who.id)} or ${approves})`;
}
