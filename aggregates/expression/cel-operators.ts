import type { BinaryOperator } from '@marcbachmann/cel-js';
import { isJsonObject, type Json } from '../json.ts';
import type { Budget } from './budget.ts';
import { fail } from './problem.ts';
import { concat, equal, finite, kindOf, order, ownField } from './values.ts';

/** Undefined if it does not apply to such operands. */
type Operator = (left: Json, right: Json, budget: Budget) => Json | undefined;

const arithmetic =
  (calculate: (left: number, right: number) => number): Operator =>
  (left, right) =>
    typeof left === 'number' && typeof right === 'number' ? finite(calculate(left, right)) : undefined;

const comparison =
  (accepts: (sign: number) => boolean): Operator =>
  (left, right, budget) => {
    const sign = order(left, right, budget);
    return sign === undefined ? undefined : accepts(sign);
  };

const sum = arithmetic((left, right) => left + right);

const OPERATORS: Record<BinaryOperator, Operator> = {
  '==': equal,
  '!=': (left, right, budget) => !equal(left, right, budget),
  '<': comparison((sign) => sign < 0),
  '<=': comparison((sign) => sign <= 0),
  '>': comparison((sign) => sign > 0),
  '>=': comparison((sign) => sign >= 0),
  '-': arithmetic((left, right) => left - right),
  '*': arithmetic((left, right) => left * right),
  '/': arithmetic((left, right) => left / right),
  '%': arithmetic((left, right) => left % right),
  '+': (left, right, budget) => {
    if (Array.isArray(left) && Array.isArray(right)) return concat(left, right, budget);
    if (typeof left !== 'string' || typeof right !== 'string') return sum(left, right, budget);
    budget.write(left.length + right.length);
    return left + right;
  },
  in: (left, right, budget) => {
    if (Array.isArray(right)) return right.some((item) => equal(left, item, budget));
    return isJsonObject(right) ? member(right, left, budget) !== undefined : undefined;
  },
};

export const operate = (operator: BinaryOperator, left: Json, right: Json, budget: Budget): Json =>
  OPERATORS[operator](left, right, budget) ?? fail(`Cannot apply ${operator} to ${kindOf(left)} and ${kindOf(right)}.`);

export function member(value: Json | undefined, key: Json, budget: Budget): Json | undefined {
  if (typeof key === 'number') return Array.isArray(value) ? value[key] : undefined;
  if (typeof key !== 'string') fail(`A key must be a string or a number, not ${kindOf(key)}.`);
  budget.read(key.length);
  return ownField(value, key);
}

export const asBoolean = (value: Json): boolean =>
  typeof value === 'boolean' ? value : fail(`Expected true or false, but got ${kindOf(value)}.`);

export const asNumber = (value: Json | undefined): number =>
  typeof value === 'number' ? value : fail(`Expected a number, but got ${kindOf(value)}.`);

export function asString(value: Json | undefined, budget: Budget): string {
  if (typeof value !== 'string') fail(`Expected a string, but got ${kindOf(value)}.`);
  budget.read(value.length);
  return value;
}
