import { chosenTaskId } from '../../aggregates/delegation/outbound-ids.ts';
import { streamName } from '../../aggregates/identifiers.ts';
import type { Marker } from '../../aggregates/marker.ts';
import { delegationIdOf } from '../../aggregates/run/derived-ids.ts';
import type { Context } from '../context.ts';
import { awaitRun, awaitState, awaitThread, type Patience } from '../find.ts';

// Each says whether all is gone, down to the last local descendant, by the time that patience runs out.

type Patient = () => Patience;

export const isPurged = ({ marker }: { marker?: Marker }): boolean => marker?.purged === true;

async function awaitDelegationGone(context: Context, id: string, patience: Patient): Promise<boolean> {
  const load = () => context.delegations.load(id);
  const delegation = await awaitState(context, streamName('delegation', id), load, isPurged, patience());
  const { request, taskId } = delegation;
  if (!isPurged(delegation) || request.route.endpoint) return isPurged(delegation);
  const child = await context.runs.load(taskId ?? chosenTaskId(request));
  const { delegatedBy, threadId } = child.origin;
  if (delegatedBy?.delegationId !== id) return true;
  if (threadId !== undefined && !isPurged(await awaitThread(context, threadId, isPurged, patience()))) return false;
  return awaitRunGone(context, child.id, patience);
}

export async function awaitRunGone(context: Context, id: string, patience: Patient): Promise<boolean> {
  const run = await awaitRun(context, id, isPurged, patience());
  for (let number = 1; isPurged(run) && number <= run.delegating.count; number++) {
    if (!(await awaitDelegationGone(context, delegationIdOf(id, number), patience))) return false;
  }
  return isPurged(run);
}
