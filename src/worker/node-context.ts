import type { Definition } from '../../aggregates/definition/definition.ts';
import { BY_NODE, type Scope } from '../../aggregates/expression/scope.ts';
import type { Json } from '../../aggregates/json.ts';
import { readableFrom, scopeAt } from '../../aggregates/run/scope.ts';
import { parentOf, type Run, type Step } from '../../aggregates/run/state.ts';

const VALUES = ['input', 'item', 'index', 'iteration'] as const;

const frozenCopies = new WeakMap<object, Json>();

function freeze(value: Json): Json {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(freeze);
  return value;
}

/** Every item of a map may read the same large value, so they share one copy that none of them can change. */
function frozenCopy(value: Json | undefined): Json | undefined {
  if (typeof value !== 'object' || value === null) return value;
  const copy = frozenCopies.get(value) ?? freeze(structuredClone(value));
  frozenCopies.set(value, copy);
  return copy;
}

function byNode(scope: Scope, name: (typeof BY_NODE)[number], keys: Iterable<string>): object {
  const values = [...keys]
    .map((node) => [node, scope({ name, node })] as const)
    .filter(([, value]) => value !== undefined);
  const getters = values.map(([node, value]) => [node, { enumerable: true, get: () => frozenCopy(value) }]);
  return Object.freeze(Object.defineProperties({}, Object.fromEntries(getters)));
}

/** Gives a call that is a node what its graph's expressions can read. Only what is read costs anything. */
export function withNodeContext<Base extends object>(base: Base, run: Run, definition: Definition, step: Step): Base {
  if (step.call?.id !== undefined) return base;
  const scope = scopeAt(run, definition, parentOf(step.path));
  for (const name of VALUES) Object.defineProperty(base, name, { get: () => frozenCopy(scope({ name })) });
  for (const name of BY_NODE) {
    Object.defineProperty(base, name, {
      get: () => byNode(scope, name, readableFrom(run, definition, step.path, name)),
    });
  }
  return base;
}
