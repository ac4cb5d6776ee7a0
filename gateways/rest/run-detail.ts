import { needsPerson, openWaitsOf, type Run } from '../../aggregates/run/state.ts';
import { groupViews } from '../../projections/tables/delegation-groups.ts';
import { interruptRow, runRow } from '../../projections/tables/index.ts';

/** An interrupt has AG-UI's `id` beside the tables' `interrupt_id`, so that a client of either can answer it. */
export const runDetail = (run: Run): object => ({
  ...runRow(run),
  plan: run.plan ?? null,
  delegation_groups: groupViews(run),
  interrupts: openWaitsOf(run)
    .filter(needsPerson)
    .map((wait) => ({ id: wait.id, ...interruptRow(run, wait) })),
});

/** It tells nothing of what the run holds. */
export const runReceipt = ({ id, status }: Run): object => ({ run_id: id, status });
