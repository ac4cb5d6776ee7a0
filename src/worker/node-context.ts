import type { Definition } from '../../aggregates/definition/definition.ts';
import { BY_NODE, type Scope } from '../../aggregates/expression/scope.ts';
import type { Json } from '../../aggregates/json.ts';
import { readableFrom, scopeAt } from '../../aggregates/run/scope.ts';
import { parentOf, type Run, type Step } from '../../aggregates/run/state.ts';
import type { RunContext } from '../authoring/tool.ts';
import { runContextOf } from './user-code.ts';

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

const PLACE = Symbol('place');

type Place = { run: Run; definition: Definition; path: string };

const scopeOf = ({ run, definition, path }: Place): Scope => scopeAt(run, definition, parentOf(path));

const getter = (read: (place: Place) => unknown): PropertyDescriptor => ({
  get(this: { [PLACE]: Place }) {
    return read(this[PLACE]);
  },
});

// All calls share these. V8 keeps a getter among its long-lived objects, and with it any state that it closes over.
const NODE_CONTEXT: object = Object.defineProperties(
  {},
  Object.fromEntries([
    ...VALUES.map((name) => [name, getter((place) => frozenCopy(scopeOf(place)({ name })))]),
    ...BY_NODE.map((name) => [
      name,
      getter((place) => byNode(scopeOf(place), name, readableFrom(place.run, place.definition, place.path, name))),
    ]),
  ]),
);

/** The run's context. A node can also read what its graph's expressions can, and pays only for what it reads. */
export function nodeContextOf(run: Run, definition: Definition, step: Step): RunContext {
  if (step.call?.id !== undefined) return runContextOf(run);
  const place: Place = { run, definition, path: step.path };
  return Object.assign(Object.create(NODE_CONTEXT, { [PLACE]: { value: place } }), runContextOf(run));
}
