import { chosenTaskId } from '../../aggregates/delegation/outbound-ids.ts';
import type { Delegation } from '../../aggregates/delegation/state.ts';
import { streamName } from '../../aggregates/identifiers.ts';
import type { Context } from '../context.ts';

/** Writes the tombstone of a local child. The rest of its erasure, with its own children's, is then due in its streams. */
async function eraseChild({ runs, threads }: Context, { id, taskId, request, principal }: Delegation): Promise<void> {
  const child = await runs.load(taskId ?? chosenTaskId(request));
  const { delegatedBy, threadId } = child.origin;
  if (delegatedBy?.delegationId !== id) return;
  if (threadId !== undefined) {
    await threads.send(threadId, { type: 'EraseThread', requestedBy: principal.id, traceId: request.traceId });
  }
  await runs.send(child.id, { type: 'EraseRun' });
}

export async function purgeDelegation(context: Context, delegation: Delegation, markerVersion: number): Promise<void> {
  if (!delegation.request.route.endpoint) await eraseChild(context, delegation);
  await context.store.eraseBefore(streamName('delegation', delegation.id), markerVersion);
  await context.delegations.send(delegation.id, { type: 'RecordPurge' });
}
