import type { RunFacts } from '../../aggregates/run/facts.ts';
import { parentOf, type Run } from '../../aggregates/run/state.ts';
import { delegationGroups, groupFactRow } from './delegation-groups.ts';
import { evaluationRow, evaluations } from './evaluations.ts';
import { attemptFactRows, interruptFactRow, runRow } from './run-rows.ts';
import { interrupts, runSteps, runs } from './schema.ts';
import type { RowRemover, RowSink } from './stream-fold.ts';

/** Puts rows that have only the facts in the place of all the run's rows. */
export function putErasedRun(run: Run, facts: RunFacts, put: RowSink, remove: RowRemover): void {
  const { steps, waits } = facts;
  remove(runSteps, { run_id: run.id });
  remove(interrupts, { run_id: run.id });
  remove(delegationGroups, { parent_run_id: run.id });
  remove(evaluations, { run_id: run.id });
  put(runs, runRow(run));
  for (const evaluation of facts.evaluations) put(evaluations, evaluationRow(run, evaluation));

  const members = new Map(steps.filter(({ group }) => group).map(({ path }) => [path, [] as RunFacts['steps']]));
  for (const step of steps) {
    members.get(parentOf(step.path))?.push(step);
    for (const row of attemptFactRows(run, step)) put(runSteps, row);
  }
  for (const step of steps) {
    const row = groupFactRow(run, step, members.get(step.path) ?? []);
    if (row) put(delegationGroups, row);
  }
  const byPath = new Map(steps.map((step) => [step.path, step]));
  for (const wait of waits) {
    const step = byPath.get(wait.path);
    // Nobody can answer from the tombstone on, though the run may still be stopping.
    if (step) put(interrupts, { ...interruptFactRow(run, step, wait), status: wait.end?.resolution ?? 'abandoned' });
  }
}
