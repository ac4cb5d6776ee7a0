import { isJsonObject, type Json } from '../json.ts';
import type { Budget } from './budget.ts';
import { fail } from './problem.ts';

export function kindOf(value: Json | undefined): string {
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'an object';
  return `a ${typeof value}`;
}

/** The only way into an object, so that no prototype is reached. */
export const ownField = (value: Json | undefined, key: string): Json | undefined =>
  isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;

/** JSON has no infinity, NaN or -0. */
export const finite = (number: number): number =>
  Number.isFinite(number) ? number + 0 : fail('The result is not a finite number. Is there a division by zero?');

export function equal(one: Json | undefined, other: Json | undefined, budget: Budget): boolean {
  budget.spend(1);
  if (typeof one === 'string' && typeof other === 'string') budget.read(Math.min(one.length, other.length));
  if (Array.isArray(one) && Array.isArray(other)) {
    return one.length === other.length && one.every((item, index) => equal(item, other[index], budget));
  }
  // There is no shortcut for the same object: a replay has copies, and must count the same work.
  if (!isJsonObject(one) || !isJsonObject(other)) return one === other;
  const keys = budget.keysOf(one);
  return (
    keys.length === budget.keysOf(other).length && keys.every((key) => equal(one[key], ownField(other, key), budget))
  );
}

/** Negative if the first comes first. Only two numbers or two strings have an order. */
export function order(one: Json | undefined, other: Json | undefined, budget: Budget): number | undefined {
  if (typeof one === 'number' && typeof other === 'number') return one - other;
  if (typeof one !== 'string' || typeof other !== 'string') return undefined;
  budget.read(Math.min(one.length, other.length));
  return one < other ? -1 : Number(one > other);
}

export function sizeOf(value: Json | undefined, budget: Budget): number | undefined {
  if (Array.isArray(value)) return value.length;
  if (isJsonObject(value)) return budget.keysOf(value).length;
  if (typeof value !== 'string') return undefined;
  budget.read(value.length);
  let characters = 0;
  for (let at = 0; at < value.length; at += (value.codePointAt(at) ?? 0) > 0xffff ? 2 : 1) characters++;
  return characters;
}

export function includes(text: string, sought: string, budget: Budget): boolean {
  budget.search(text, sought);
  return text.includes(sought);
}

export function split(text: string, separator: string, budget: Budget): string[] {
  budget.search(text, separator);
  if (separator === '') budget.spend(text.length);
  const parts = separator === '' ? [...text] : text.split(separator);
  budget.spend(parts.length);
  return parts;
}

export function join(parts: string[], separator: string, budget: Budget): string {
  budget.spend(parts.length);
  budget.write(parts.reduce((sum, part) => sum + part.length, separator.length * Math.max(parts.length - 1, 0)));
  return parts.join(separator);
}

export function concat(one: Json[], other: Json[], budget: Budget): Json[] {
  budget.spend(one.length + other.length);
  return one.concat(other);
}
