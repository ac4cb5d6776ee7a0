import { NOTHING_SPENT } from '../../aggregates/cost.ts';
import { chosenTaskId } from '../../aggregates/delegation/outbound-ids.ts';
import type { Delegation } from '../../aggregates/delegation/state.ts';
import type { SpendingReport } from '../../aggregates/run/delegating/events.ts';
import { isOver, spendingReportOf } from '../../aggregates/run/delegating/spending.ts';
import type { Context } from '../context.ts';

/** Undefined for a remote agent, whose spending is its own business. */
export async function spendingOfChild({ runs }: Context, delegation: Delegation): Promise<SpendingReport | undefined> {
  const { id, taskId, request, settlement, owesCancel } = delegation;
  if (request.route.endpoint) return undefined;
  const child = await runs.load(taskId ?? chosenTaskId(request));
  if (child.origin.delegatedBy?.delegationId === id) return spendingReportOf(child);
  return settlement && !owesCancel ? { childVersion: 0, spent: NOTHING_SPENT, isFinal: true } : undefined;
}

/** A run that is over may have made its own last report, so what it learns later goes on up at once. */
export async function reportSpending(
  context: Context,
  runId: string,
  delegationId: string,
  report: SpendingReport,
): Promise<void> {
  const sent = await context.runs.send(runId, { type: 'ReportSpending', delegationId, report });
  if (!sent.ok || !isOver(sent.value.state)) return;
  const run = sent.value.state;
  const { delegatedBy } = run.origin;
  if (delegatedBy?.delegationId === undefined) return;
  // A remote peer can name any delegation.
  const { id, status, request } = await context.delegations.load(delegatedBy.delegationId);
  if (status !== 'new' && chosenTaskId(request) === run.id)
    await reportSpending(context, request.parentRunId, id, spendingReportOf(run));
}
