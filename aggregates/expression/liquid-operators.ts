import { isJsonObject, type Json } from '../json.ts';
import type { Budget } from './budget.ts';
import { equal, includes, order, ownField, sizeOf } from './values.ts';

/** In a template, a missing value is no problem. */
export type Maybe = Json | undefined;

export const isTruthy = (value: Maybe): boolean => value !== undefined && value !== null && value !== false;

export const isEmpty = (value: Maybe, budget: Budget): boolean =>
  typeof value === 'string' ? value === '' : sizeOf(value, budget) === 0;

export function isBlank(value: Maybe, budget: Budget): boolean {
  if (typeof value !== 'string') return !isTruthy(value) || isEmpty(value, budget);
  budget.read(value.length);
  return value.trim() === '';
}

export function property(value: Maybe, key: Maybe, budget: Budget): Maybe {
  budget.spend(1);
  if (typeof key === 'number') return Array.isArray(value) ? value.at(key) : ownField(value, String(key));
  if (typeof key !== 'string') return undefined;
  budget.read(key.length);
  if (Array.isArray(value) && (key === 'first' || key === 'last')) return value.at(key === 'first' ? 0 : -1);
  if (Array.isArray(value) && /^\d+$/.test(key)) return value[Number(key)];
  const own = ownField(value, key);
  return own === undefined && key === 'size' ? sizeOf(value, budget) : own;
}

type Operator = (left: Maybe, right: Maybe, budget: Budget) => boolean;

export const same: Operator = (left, right, budget) => equal(left ?? null, right ?? null, budget);

const comparison =
  (accepts: (sign: number) => boolean): Operator =>
  (left, right, budget) =>
    accepts(order(left, right, budget) ?? Number.NaN);

const contains: Operator = (left, right, budget) => {
  if (Array.isArray(left)) return left.some((item) => same(item, right, budget));
  if (right === undefined || right === null) return false;
  const sought = budget.textOf(right);
  budget.read(sought.length);
  if (isJsonObject(left)) return Object.hasOwn(left, sought);
  return typeof left === 'string' && includes(left, sought, budget);
};

export const OPERATORS = new Map<string, Operator>([
  ['==', same],
  ['!=', (left, right, budget) => !same(left, right, budget)],
  ['<', comparison((sign) => sign < 0)],
  ['<=', comparison((sign) => sign <= 0)],
  ['>', comparison((sign) => sign > 0)],
  ['>=', comparison((sign) => sign >= 0)],
  ['contains', contains],
  ['and', (left, right) => isTruthy(left) && isTruthy(right)],
  ['or', (left, right) => isTruthy(left) || isTruthy(right)],
]);
