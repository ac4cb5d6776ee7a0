import type { Timeline, TimelineStep } from '../api/shapes.ts';

/** Each sub-run on show is one more thing to poll, so those after these are opened by hand. */
const SUB_RUNS_OPEN_AT_FIRST = 8;

/** A line of the waterfall. `isOpen` is undefined for a step with nothing within it. */
export type Row = { id: string; runId: string; step: TimelineStep; depth: number; parent?: Row; isOpen?: boolean };

export const rowIdOf = (runId: string, stepKey: string): string => JSON.stringify([runId, stepKey]);

export const parentKeyOf = ({ step_key }: { step_key: string }): string =>
  step_key.slice(0, Math.max(step_key.lastIndexOf('/'), 0));

/** A sub-run has versions of its own, so it is taken back to an earlier moment of its parent by the clock. */
function stepsUntil(steps: TimelineStep[], until: string): TimelineStep[] {
  return steps
    .filter(({ created_at }) => created_at <= until)
    .map((step) => {
      if (step.finished_at !== undefined && step.finished_at <= until) return step;
      const { step_key, step_type, name, attempts, created_at, child_run_id } = step;
      const started_at = step.started_at !== undefined && step.started_at <= until ? step.started_at : undefined;
      const status = started_at ? 'running' : 'pending';
      return { step_key, step_type, name, attempts, created_at, child_run_id, started_at, status };
    });
}

type View = { subRuns: ReadonlyMap<string, Timeline>; opened: ReadonlyMap<string, boolean>; until?: string };

/** The steps as a tree, in the order in which it is read, with each sub-run's steps under the step that asked for it. */
export function rowsOf(root: Timeline, { subRuns, opened, until }: View): Row[] {
  const rows: Row[] = [];
  let subRunsMet = 0;
  function addRun(runId: string, steps: TimelineStep[], above?: Row): void {
    const children = Map.groupBy(steps, parentKeyOf);
    function addStep(step: TimelineStep, parent?: Row): void {
      const id = rowIdOf(runId, step.step_key);
      const within = children.get(step.step_key);
      const atFirst = step.child_run_id ? ++subRunsMet <= SUB_RUNS_OPEN_AT_FIRST : within && true;
      const isOpen = atFirst === undefined ? undefined : (opened.get(id) ?? atFirst);
      const row = { id, runId, step, depth: parent ? parent.depth + 1 : 0, parent, isOpen };
      rows.push(row);
      if (!isOpen) return;
      const subRun = subRuns.get(step.child_run_id ?? '');
      if (subRun) addRun(subRun.run.run_id, until ? stepsUntil(subRun.steps, until) : subRun.steps, row);
      for (const child of within ?? []) addStep(child, row);
    }
    for (const step of children.get('') ?? []) addStep(step, above);
  }
  addRun(root.run.run_id, root.steps);
  return rows;
}
