import type { Json } from '../json.ts';
import type { Budget } from './budget.ts';
import { liquidJs } from './libraries.ts';
import { isEmpty, isTruthy, type Maybe, property, same } from './liquid-operators.ts';
import { concat, finite, join, order, sizeOf, split } from './values.ts';

type Filter = (budget: Budget, value: Maybe, ...operands: Maybe[]) => Maybe;

const OF_TEXT = `append prepend upcase downcase capitalize strip lstrip rstrip strip_newlines squish truncate truncatewords
  replace_first remove_first escape url_encode url_decode base64_encode base64_decode`;
const OF_NUMBERS = 'plus minus times divided_by modulo abs ceil floor round at_least at_most';

/** These filters of the library take linear time and read no clock or locale. They are only given text and numbers. */
function borrowed(name: string): Filter {
  return (budget, ...operands) => {
    const handler = liquidJs().filters[name] as (this: unknown, ...operands: unknown[]) => string | number;
    const plain = operands.map((operand) => (typeof operand === 'number' ? operand : budget.textOf(operand)));
    budget.spend(8);
    for (const operand of plain) if (typeof operand === 'string') budget.read(operand.length * 4);
    const result = handler.apply({ context: { memoryLimit: { use: () => {} } } }, plain);
    if (typeof result === 'number') return finite(result);
    budget.write(result.length);
    return result;
  };
}

const listOf = (value: Maybe): Json[] =>
  Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];

const ofList =
  (filter: (budget: Budget, list: Json[], ...operands: Maybe[]) => Maybe): Filter =>
  (budget, value, ...operands) => {
    const list = listOf(value);
    budget.spend(list.length);
    return filter(budget, list, ...operands);
  };

/** A path is only ever keys with dots between them, so one that comes from data is not evaluated. */
function reader(path: Maybe, budget: Budget): (item: Json) => Json {
  const keys = path === undefined ? [] : split(budget.textOf(path), '.', budget);
  return (item) => keys.reduce<Maybe>((value, key) => property(value, key, budget), item) ?? null;
}

function matcher(budget: Budget, [path, ...expected]: Maybe[]): (item: Json) => boolean {
  const read = reader(path, budget);
  return (item) => (expected.length === 0 ? isTruthy(read(item)) : same(read(item), expected[0], budget));
}

function numberOf(value: Maybe, budget: Budget): number {
  if (typeof value === 'string') budget.read(value.length);
  return typeof value === 'object' ? 0 : Number(value) || 0;
}

const replace: Filter = (budget, value, sought, replacement) =>
  join(split(budget.textOf(value), budget.textOf(sought), budget), budget.textOf(replacement), budget);

const slice: Filter = (budget, value, from, length = 1) => {
  const items = Array.isArray(value) ? value : split(budget.textOf(value), '', budget);
  const offset = numberOf(from, budget);
  const start = offset < 0 ? Math.max(items.length + offset, 0) : offset;
  const part = items.slice(start, start + Math.max(numberOf(length, budget), 0));
  budget.spend(part.length);
  return Array.isArray(value) ? part : part.join('');
};

const splitText: Filter = (budget, value, separator) => {
  const text = budget.textOf(value);
  budget.read(text.length);
  const parts = split(separator === ' ' ? text.trim().replace(/\s+/g, ' ') : text, budget.textOf(separator), budget);
  return parts.slice(0, parts.findLastIndex((part) => part !== '') + 1);
};

const json: Filter = (budget, value = null, indent) => {
  const compact = typeof value === 'object' && value !== null ? budget.textOf(value) : JSON.stringify(value);
  budget.write(compact.length);
  if (typeof indent !== 'number') return compact;
  budget.spend(compact.length);
  const indented = JSON.stringify(value, null, Math.min(indent, 4));
  budget.write(indented.length);
  return indented;
};

const sort = ofList((budget, list, path) => {
  budget.spend(list.length * Math.log2(list.length + 1));
  const read = reader(path, budget);
  const rank = (key: Json): number => (typeof key === 'number' ? 0 : typeof key === 'string' ? 1 : 2);
  return list
    .map((item) => ({ item, key: read(item) }))
    .sort((one, other) => order(one.key, other.key, budget) ?? rank(one.key) - rank(other.key))
    .map(({ item }) => item);
});

const uniq = ofList((budget, list) => {
  budget.spend(list.length * 4);
  return [...new Map(list.map((item) => [json(budget, item), item])).values()];
});

const OWN: Record<string, Filter> = {
  default: (budget, value, fallback) => (isTruthy(value) && !isEmpty(value, budget) ? value : fallback),
  size: (budget, value) => sizeOf(value, budget) ?? 0,
  first: (budget, value) => (typeof value === 'string' ? slice(budget, value, 0) : property(value, 'first', budget)),
  last: (budget, value) => (typeof value === 'string' ? slice(budget, value, -1) : property(value, 'last', budget)),
  remove: (budget, value, sought) => replace(budget, value, sought),
  split: splitText,
  replace,
  slice,
  json,
  sort,
  uniq,
  join: ofList((budget, list, separator = ' ') => {
    const parts = list.map((item) => budget.textOf(item));
    return join(parts, budget.textOf(separator), budget);
  }),
  concat: (budget, value, other) => concat(listOf(value), listOf(other), budget),
  push: (budget, value, item = null) => concat(listOf(value), [item], budget),
  reverse: ofList((_, list) => list.toReversed()),
  compact: ofList((_, list) => list.filter((item) => item !== null)),
  map: ofList((budget, list, path) => list.map(reader(path, budget))),
  sum: ofList((budget, list, path) =>
    finite(list.map(reader(path, budget)).reduce<number>((sum, item) => sum + numberOf(item, budget), 0)),
  ),
  where: ofList((budget, list, ...operands) => list.filter(matcher(budget, operands))),
  find: ofList((budget, list, ...operands) => list.find(matcher(budget, operands))),
  reject: ofList((budget, list, ...operands) => {
    const matches = matcher(budget, operands);
    return list.filter((item) => !matches(item));
  }),
};

export const FILTERS = new Map<string, Filter>([
  ...Object.entries(OWN),
  ...`${OF_TEXT} ${OF_NUMBERS}`.split(/\s+/).map((name) => [name, borrowed(name)] as const),
]);
