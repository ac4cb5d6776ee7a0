import { ok, type Result } from '../../aggregates/refusal.ts';
import { needsPerson, openWaitsOf, type Run } from '../../aggregates/run/state.ts';
import type { Started } from '../../commands/start/record.ts';
import { groupViews } from '../../projections/tables/delegation-groups.ts';
import { interruptRow, runRow, type StepRow, stepRows } from '../../projections/tables/index.ts';
import { attemptRows } from '../../projections/tables/run-rows.ts';
import type { Reply } from './json-route.ts';

/** An interrupt has AG-UI's `id` beside the tables' `interrupt_id`, so that a client of either can answer it. */
export const runDetail = (run: Run): object => ({
  ...runRow(run),
  version: run.version,
  plan: run.plan ?? null,
  delegation_groups: groupViews(run),
  interrupts: openWaitsOf(run)
    .filter(needsPerson)
    .map((wait) => ({ id: wait.id, ...interruptRow(run, wait) })),
});

/** The rows of all its steps, or of the one at `path`. */
export function stepsOf(run: Run, path: string | undefined): StepRow[] {
  if (path === undefined) return stepRows(run);
  const step = run.steps.get(path);
  return step ? attemptRows(run, step) : [];
}

/** It tells nothing of what the run holds. */
export const runReceipt = ({ id, status }: Run): object => ({ run_id: id, status });

export const receiptOf = (started: Result<Started>): Result<Reply> =>
  started.ok ? ok({ data: runReceipt(started.value.run), status: started.value.created ? 202 : 200 }) : started;
