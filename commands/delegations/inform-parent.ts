import type { Delegation } from '../../aggregates/delegation/state.ts';
import type { Context } from '../context.ts';

/** Tells the run how its delegation stands. The run takes each revision once, so a crash in between only repeats it. */
export async function informParent({ runs, delegations }: Context, delegation: Delegation): Promise<void> {
  const { id: delegationId, revision, taskId, questions, settlement, request } = delegation;
  await runs.send(request.parentRunId, {
    type: 'ReportDelegation',
    delegationId,
    revision,
    taskId,
    questions,
    settlement,
  });
  await delegations.send(delegationId, { type: 'RecordInformed', revision });
}
