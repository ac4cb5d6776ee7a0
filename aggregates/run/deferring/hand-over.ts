import type { Definition } from '../../definition/definition.ts';
import { placeOf } from '../../definition/graph.ts';
import { ok, type Result } from '../../refusal.ts';
import type { Approval, CommandOf } from '../commands.ts';
import { CALL } from '../direct-call.ts';
import type { EventOf, RunEvent } from '../events.ts';
import { initial, ROOT, type Run } from '../state.ts';
import { callOf, deadline, waitOpened } from '../step-events.ts';

export const deferCall = (run: Run, event: EventOf<'CallDeferred'>): Run => ({
  ...run,
  pendingCalls: { ...run.pendingCalls, ...Object.fromEntries(event.digests.map((digest) => [digest, event.runId])) },
  toHandOver: [...run.toHandOver, event],
});

export function recordHandOver(run: Run, { at, runIds }: CommandOf<'RecordHandOver'>): Result<RunEvent[]> {
  const owed = runIds.filter((id) => run.toHandOver.some(({ runId }) => runId === id));
  return ok(owed.length === 0 ? [] : [{ type: 'CallsHandedOver', at, runIds: owed }]);
}

/** A deferred call's run begins at its approval: the guards before it were passed in the turn, and are again after it. */
export function askApproval(runId: string, { graph }: Definition, approval: Approval, at: string): RunEvent[] {
  const { config } = placeOf(graph, CALL).node;
  if (!('tool' in config)) throw new Error(`Run ${runId} is not a call of a tool.`);
  const { approverScope, approvalTimeoutMs } = config.tool;
  return [
    { type: 'StepScheduled', at, path: CALL, ...callOf(config.tool), inputFrom: ROOT },
    waitOpened({ ...initial, id: runId }, { path: CALL, waitCount: 0 }, at, {
      reason: 'tool_call',
      approverScope,
      expiresAt: deadline(at, approvalTimeoutMs),
      content: approval,
    }),
  ];
}
