import type { Definition } from '../../definition/definition.ts';
import { ancestorsOf } from '../../definition/graph.ts';
import { digest } from '../../digest.ts';
import type { Json } from '../../json.ts';
import { callDigest } from '../derived-ids.ts';
import type { RunEvent } from '../events.ts';
import { graphAt, nodeAt } from '../nodes.ts';
import { graphsAround } from '../scope.ts';
import { keyOf, parentOf, pathIn, pathsAbove, ROOT, type Run, type Step, stepAt } from '../state.ts';
import type { Likeness } from './heritage.ts';

// What makes a step of one run the same step as one of another.

/** Every item of a map may read the same large value. */
const digests = { input: new WeakMap<Step, string>(), output: new WeakMap<Step, string>() };
const itemDigests = new WeakMap<object, ReadonlySet<string>>();

function digestOf(step: Step, side: keyof typeof digests): string {
  const known = digests[side].get(step) ?? digest(side === 'input' ? (step.input ?? null) : [step.output, step.error]);
  digests[side].set(step, known);
  return known;
}

const isItem = (run: Run, { kind, path }: Step): boolean =>
  kind === 'iteration' && stepAt(run, parentOf(path)).kind === 'map';

/** From the step itself outwards. */
const lineOf = (run: Run, step: Step): Step[] => [
  step,
  ...[...pathsAbove(step.path)].flatMap((path) => run.steps.get(path) ?? []),
];

/** Whether the map that the step is in has an item with this digest. */
export function hasItem(run: Run, step: Step, item: string | undefined): boolean {
  const items = lineOf(run, step).find(({ kind }) => kind === 'map')?.input as Json[] | undefined;
  if (!items || item === undefined) return false;
  const known = itemDigests.get(items) ?? new Set(items.map(digest));
  itemDigests.set(items, known);
  return known.has(item);
}

/** `following` are the events that come with its scheduling, which hold a question's words. */
function askedOf(run: Run, step: Step, following: readonly RunEvent[]): string {
  const { path, kind, name, call, input = null, summarizes } = step;
  if (call) return callDigest(name, call.proposed);
  if (kind === 'model') return digest([kind, stepAt(run, parentOf(path)).input ?? null, summarizes ?? null]);
  const wait = following.find((event) => event.type === 'WaitOpened' && event.path === path);
  const question = wait?.type === 'WaitOpened' ? [wait.content ?? null, wait.approverScope ?? null] : null;
  return digest([kind, name, input, kind === 'interrupt' ? question : null]);
}

/** A node that is given no arguments of its own, such as a flow's function, works from whatever it can read. */
function seenBy(run: Run, definition: Definition, { path, kind, call }: Step): string | undefined {
  const node = kind === 'tool' && call?.id === undefined ? nodeAt(run, definition, path) : undefined;
  if (node?.type !== 'tool' || node.config.input !== undefined) return undefined;
  const seen: string[] = [];
  let inner = path;
  for (const each of graphsAround(run, parentOf(path))) {
    const graph = graphAt(run, definition, each);
    const earlier = graph ? [...ancestorsOf(graph, keyOf(inner))].sort().map((key) => pathIn(each, key)) : [];
    inner = parentOf(each);
    const isRound = each !== ROOT && run.steps.get(inner)?.kind === 'loop' && stepAt(run, each).kind === 'iteration';
    const previous = isRound ? run.steps.get(pathIn(inner, Number(keyOf(each)) - 1))?.children.sort() : undefined;
    for (const read of [...earlier, ...(previous ?? [])]) seen.push(digestOf(stepAt(run, read), 'output'));
    if (each !== ROOT) seen.push(digestOf(stepAt(run, each), 'input'));
  }
  return digest(seen);
}

export function likenessOf(
  run: Run,
  definition: Definition,
  step: Step,
  following: readonly RunEvent[] = [],
): Likeness {
  const line = lineOf(run, step);
  const keyIn = (each: Step): string => (isItem(run, each) ? digestOf(each, 'input') : keyOf(each.path));
  const item = line.find((each) => isItem(run, each));
  return {
    path: step.path,
    name: step.name,
    spot: line.map(keyIn).reverse().join('/'),
    within: line.flatMap((each) => (each.kind === 'iteration' ? keyIn(each) : [])).join('/'),
    item: item && keyIn(item),
    asked: askedOf(run, step, following),
    seen: seenBy(run, definition, step),
  };
}
