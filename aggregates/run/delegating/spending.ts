import { addSpending } from '../../cost.ts';
import { sameJson } from '../../json.ts';
import { ok, type Result } from '../../refusal.ts';
import type { CommandOf } from '../commands.ts';
import type { EventOf, RunEvent } from '../events.ts';
import { chargeLoops, treeSpending } from '../spending.ts';
import { type Run, stepAt } from '../state.ts';
import type { SpendingReport } from './events.ts';

// A report is a child's whole total, so one that comes twice or late counts no call twice.

/** Whether it will start no further step. */
export const isOver = ({ stop, outcome }: Run): boolean => stop !== undefined || outcome !== undefined;

export const spendingReportOf = (child: Run): SpendingReport => ({
  childVersion: child.version,
  spent: treeSpending(child),
  isFinal:
    isOver(child) &&
    child.delegating.unreported === 0 &&
    !child.executing.some((path) => stepAt(child, path).kind === 'model'),
});

/** It is taken even after the run's end, which a child that is cancelled or left to finish may outlive. */
export function reportSpending(
  run: Run,
  { at, delegationId, report }: CommandOf<'ReportSpending'>,
): Result<RunEvent[]> {
  const known = run.delegating.children.get(delegationId);
  if (!known || known.isFinal || report.childVersion < known.childVersion) return ok([]);
  const isNews = report.isFinal || !sameJson(report.spent, known.spent);
  return ok(isNews ? [{ type: 'SpendingReported', at, delegationId, ...report }] : []);
}

export function takeSpending(run: Run, event: EventOf<'SpendingReported'>): Run {
  const { delegationId, childVersion, spent, isFinal } = event;
  const { delegating } = run;
  const known = delegating.children.get(delegationId);
  if (!known) throw new Error(`Run ${run.id} has no local delegation ${delegationId}.`);
  const more = addSpending(spent, known.spent, -1);
  return {
    ...run,
    steps: chargeLoops(run, known.path, more),
    delegating: {
      ...delegating,
      children: delegating.children.set(delegationId, { path: known.path, childVersion, spent, isFinal }),
      spent: addSpending(delegating.spent, more),
      unreported: delegating.unreported - Number(isFinal),
    },
  };
}
