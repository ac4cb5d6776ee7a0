import type { Run } from '../../../aggregates/run/state.ts';
import { branchesOf, type TreeSources } from '../../../projections/run-tree.ts';
import { type DelegationRow, delegationRow } from '../../../projections/tables/delegations.ts';
import { exact } from '../terminal.ts';

const MAX_SHOWN = 200;

/** The delegations of a run and of its local descendants, each before those of its child. */
export async function delegationsUnder(sources: TreeSources, run: Run): Promise<DelegationRow[]> {
  const rows: DelegationRow[] = [];
  for await (const { delegation } of branchesOf(sources, run)) rows.push(delegationRow(delegation));
  return rows;
}

/** Leaves out the run's own delegations at those steps, each with all that lie under it. */
export function withoutSteps(rows: readonly DelegationRow[], isLeftOut: (step: string) => boolean): DelegationRow[] {
  let isShown = true;
  return rows.filter(({ depth, parent_step_key }) => {
    if (depth === rows[0]?.depth) isShown = !isLeftOut(parent_step_key);
    return isShown;
  });
}

/** Rows of agent, step, state and task, each indented under the agent that asked. */
export function delegationTree(rows: readonly DelegationRow[]): string[][] {
  const top = rows[0]?.depth ?? 0;
  const shown = rows
    .slice(0, MAX_SHOWN)
    .map((row) => [
      `${'  '.repeat(row.depth - top)}→ ${exact(row.target_agent)}`,
      exact(row.parent_step_key),
      row.error_code ? `${row.status} (${row.error_code})` : row.status,
      row.a2a_task_id === null ? '' : `${row.child_run_id === null ? 'task' : 'run'} ${exact(row.a2a_task_id)}`,
    ]);
  return rows.length > MAX_SHOWN ? [...shown, ['…', `${rows.length - MAX_SHOWN} more`, '', '']] : shown;
}
