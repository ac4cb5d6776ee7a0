import { z } from 'zod';
import type { Json } from '../json.ts';
import type { Budget } from './budget.ts';
import { asNumber, asString } from './cel-operators.ts';
import { fail, quoted } from './problem.ts';
import { finite, includes, join, kindOf, sizeOf, split } from './values.ts';

/** The receiver of a method is its first operand. */
type CelFunction = { operands: number[]; call: (budget: Budget, first: Json, ...rest: Json[]) => Json };

const unary = (call: (value: Json, budget: Budget) => Json): CelFunction => ({
  operands: [1],
  call: (budget, value) => call(value, budget),
});

const ofText = (call: (text: string) => Json): CelFunction => unary((value, budget) => call(asString(value, budget)));

const ofTexts = (call: (text: string, other: string, budget: Budget) => Json): CelFunction => ({
  operands: [2],
  call: (budget, text, other) => call(asString(text, budget), asString(other, budget), budget),
});

function toNumber(value: Json, budget: Budget): number {
  if (typeof value !== 'string') return asNumber(value);
  budget.read(value.length);
  return /^[+-]?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(value) ? finite(Number(value)) : fail(`${quoted(value)} is no number.`);
}

// Without an offset, the instant would depend on the machine's time zone.
const Timestamp = z.iso.datetime({ offset: true });

function timestamp(value: Json, budget: Budget): number {
  budget.spend(20);
  const text = asString(value, budget);
  if (Timestamp.safeParse(text).success) return finite(Date.parse(text));
  return fail(`${quoted(text)} is no timestamp. Write it like 2030-01-31T09:00:00Z.`);
}

const UNIT_MS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

function duration(value: Json, budget: Budget): number {
  budget.spend(20);
  const text = asString(value, budget);
  if (!/^-?(\d+(\.\d+)?(h|ms|m|s)){1,4}$/.test(text)) fail(`${quoted(text)} is no duration. Write it like 1h30m.`);
  const parts = [...text.matchAll(/([\d.]+)([a-z]+)/g)];
  const total = parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  return finite(text.startsWith('-') ? -total : total);
}

function substring(budget: Budget, value: Json, from?: Json, to?: Json): string {
  const characters = split(asString(value, budget), '', budget);
  const [start, end] = [asNumber(from), asNumber(to ?? characters.length)];
  if (start < 0 || end < start || end > characters.length) fail(`The string has no characters ${start} to ${end}.`);
  return characters.slice(start, end).join('');
}

function indexOf(text: string, sought: string, budget: Budget): number {
  budget.search(text, sought);
  const at = text.indexOf(sought);
  return at < 0 ? at : (sizeOf(text.slice(0, at), budget) ?? at);
}

function joinList(budget: Budget, list: Json, separator: Json = ''): string {
  if (!Array.isArray(list)) fail(`Expected a list, but got ${kindOf(list)}.`);
  budget.spend(list.length);
  const parts = list.map((part) => asString(part, budget));
  return join(parts, asString(separator, budget), budget);
}

export const FUNCTIONS = new Map<string, CelFunction>(
  Object.entries({
    size: unary((value, budget) => sizeOf(value, budget) ?? fail(`Cannot take the size of ${kindOf(value)}.`)),
    int: unary((value, budget) => finite(Math.trunc(toNumber(value, budget)))),
    double: unary(toNumber),
    string: unary((value, budget) => (value === null ? 'null' : budget.textOf(value))),
    dyn: unary((value) => value),
    timestamp: unary(timestamp),
    duration: unary(duration),
    contains: ofTexts(includes),
    startsWith: ofTexts((text, start) => text.startsWith(start)),
    endsWith: ofTexts((text, end) => text.endsWith(end)),
    indexOf: ofTexts(indexOf),
    split: ofTexts(split),
    lowerAscii: ofText((text) => text.toLowerCase()),
    upperAscii: ofText((text) => text.toUpperCase()),
    trim: ofText((text) => text.trim()),
    substring: { operands: [2, 3], call: substring },
    join: { operands: [1, 2], call: joinList },
  }),
);
