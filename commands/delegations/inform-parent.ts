import type { Delegation } from '../../aggregates/delegation/state.ts';
import type { Context } from '../context.ts';
import { reportSpending, spendingOfChild } from './report-spending.ts';

/** Tells the run how its delegation stands. The run takes each revision once, so a crash in between only repeats it. */
export async function informParent(context: Context, delegation: Delegation): Promise<void> {
  const { runs, delegations } = context;
  const { id: delegationId, revision, taskId, questions, settlement, request } = delegation;
  const spending = await spendingOfChild(context, delegation);
  // In this order, so that the run's budget has the child's spending before the run goes on.
  await Promise.all([
    spending && reportSpending(context, request.parentRunId, delegationId, spending),
    runs.send(request.parentRunId, { type: 'ReportDelegation', delegationId, revision, taskId, questions, settlement }),
  ]);
  await delegations.send(delegationId, { type: 'RecordInformed', revision });
}
