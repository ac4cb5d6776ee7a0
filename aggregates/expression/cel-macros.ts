import type { Json } from '../json.ts';
import type { Budget } from './budget.ts';
import { asBoolean } from './cel-operators.ts';
import { LimitReached, Problem } from './problem.ts';

const OPERATIONS_PER_PROBLEM = 100;

/** In CEL, one deciding operand settles `||`, `&&`, `exists` and `all`, even if another has a problem. */
export function settle<Item>(deciding: boolean, items: Item[], test: (item: Item) => Json, budget: Budget): boolean {
  let first: Problem | undefined;
  for (const item of items) {
    try {
      if (asBoolean(test(item)) === deciding) return deciding;
    } catch (error) {
      if (!(error instanceof Problem) || error instanceof LimitReached) throw error;
      budget.spend(OPERATIONS_PER_PROBLEM);
      first ??= error;
    }
  }
  if (first) throw first;
  return !deciding;
}

type Body = (item: Json) => Json;
type Macro = (items: Json[], budget: Budget, body: Body, second?: Body) => Json;

const kept = (items: Json[], test: Body): Json[] => items.filter((item) => asBoolean(test(item)));

export const MACROS = new Map<string, Macro>([
  ['all', (items, budget, test) => settle(false, items, test, budget)],
  ['exists', (items, budget, test) => settle(true, items, test, budget)],
  ['exists_one', (items, _, test) => kept(items, test).length === 1],
  ['filter', (items, _, test) => kept(items, test)],
  ['map', (items, _, body, second) => (second ? kept(items, body).map(second) : items.map(body))],
]);
