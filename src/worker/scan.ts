import { idInStream } from '../../aggregates/identifiers.ts';
import type { Chores } from './chores.ts';
import type { Delegator } from './delegations/delegator.ts';
import { runIdInHookEntry } from './due-hooks.ts';
import type { DueIndex } from './due-index.ts';
import type { OwnRuns } from './own-runs.ts';
import type { Pusher } from './pusher.ts';

// The search for work that no commit or notice has told a worker of: it hands each stream to whoever serves its kind.

export type Servers = {
  chores: Chores;
  delegator: Delegator;
  pusher: Pusher;
  isExecuting(runId: string): boolean;
  mayTakeFrom(workerId: string | null): boolean;
  /** The run wants only a slot, so it need not be read until there is one. */
  foundWaiting(runId: string, agentCode: string, lane: string): void;
};

export async function scanIndex(
  servers: Servers,
  index: DueIndex,
  codes: string[],
  signal: AbortSignal,
): Promise<void> {
  const { chores, delegator, pusher, isExecuting, mayTakeFrom } = servers;
  for await (const { stream, agentCode, claimedBy, lane } of index.entries(codes)) {
    if (signal.aborted) return;
    const threadId = idInStream('thread', stream);
    const runId = idInStream('run', stream);
    const delegationId = idInStream('delegation', stream);
    const pushedRunId = idInStream('webhooks', stream);
    if (pushedRunId !== undefined) await pusher.lookAt(pushedRunId);
    const hookedRunId = runIdInHookEntry(stream);
    if (hookedRunId !== undefined) await chores.lookAt(hookedRunId);
    if (threadId !== undefined) chores.forThread(threadId);
    if (delegationId !== undefined && mayTakeFrom(claimedBy)) await delegator.lookAt(delegationId);
    if (runId === undefined || isExecuting(runId) || !mayTakeFrom(claimedBy)) continue;
    if (agentCode === null || claimedBy !== null || !lane) await chores.lookAt(runId);
    else servers.foundWaiting(runId, agentCode, lane);
  }
}

/** Another process may give one of these runs its turn, answer it, or die holding it. */
export async function scanOwn({ chores, delegator, isExecuting }: Servers, own: OwnRuns): Promise<void> {
  for (const runId of own.runIds) if (!isExecuting(runId)) await chores.lookAt(runId);
  for (const id of own.delegations) await delegator.lookAt(id);
}
