import { keyOf, parentOf, pathsAbove, ROOT, type Run, type Step, stepAt } from '../../../aggregates/run/state.ts';
import { stepsInOrder } from '../../../aggregates/run/transcript.ts';
import { exact } from '../terminal.ts';

const FIRST_ITEMS = 3;
const TROUBLED_ITEMS = 5;

/** The items of maps that the path is, or lies within. */
export const itemsAround = (run: Run, path: string): string[] =>
  [path, ...pathsAbove(path)].filter((each) => run.steps.get(parentOf(each))?.kind === 'map');

export const isEarlyItem = (item: string): boolean => Number(keyOf(item)) < FIRST_ITEMS;

/** Of each map, all but its first items and the first of the others that have not succeeded. */
export function itemsLeftOut(run: Run): Set<string> {
  const maps = [...run.steps.values()].filter(({ kind }) => kind === 'map');
  return new Set(
    maps.flatMap(({ children }) => {
      const later = children.skip(FIRST_ITEMS).toArray();
      const troubled = later.filter((item) => stepAt(run, item).status !== 'success').slice(0, TROUBLED_ITEMS);
      return later.filter((item) => !troubled.includes(item));
    }),
  );
}

function tally(steps: Step[]): string {
  const counts = new Map<string, number>();
  for (const { status } of steps) counts.set(status, (counts.get(status) ?? 0) + 1);
  return [...counts].map(([status, count]) => `${count} ${status}`).join(', ');
}

function stateOf({ status, error, attempt, startedAt, endedAt }: Step): string {
  const seconds = startedAt && endedAt && `${((Date.parse(endedAt) - Date.parse(startedAt)) / 1000).toFixed(3)}s`;
  return [error ? `${status} (${error.code})` : status, attempt > 1 && `attempt ${attempt}`, seconds]
    .filter(Boolean)
    .join(', ');
}

/** A flow's steps as rows of key, type and state, each indented under its parent. An agent has none to show. */
export function treeOf(run: Run): string[][] {
  const leftOut = itemsLeftOut(run);
  const rowsOf = (steps: Step[], indent: string): string[][] => {
    const rest = steps.filter(({ path }) => leftOut.has(path));
    const rows = steps
      .filter(({ path }) => !leftOut.has(path))
      .flatMap((step) => [
        [indent + exact(keyOf(step.path)), step.call ? `${step.kind} ${exact(step.name)}` : step.kind, stateOf(step)],
        ...rowsOf(
          step.children.toArray().map((child) => stepAt(run, child)),
          `${indent}  `,
        ),
      ]);
    return rest.length === 0 ? rows : [...rows, [`${indent}…`, `${rest.length} more`, tally(rest)]];
  };
  return rowsOf(
    stepsInOrder(run).filter(({ path, kind }) => parentOf(path) === ROOT && kind !== 'agent_loop'),
    '',
  );
}
