import { isOwner, type Principal, RESERVED_ID_PREFIX } from '../../aggregates/principal.ts';
import { ok, type Result } from '../../aggregates/refusal.ts';
import type { Run } from '../../aggregates/run/state.ts';
import type { Context } from '../context.ts';
import { resolveRun, runNotFound } from '../find.ts';

/** An agent that has proved its name by a signature. Local agents are trusted. */
export type Peer = { agentCode: string; trusted: boolean };

/** Whoever hires an agent: a user, or a peer. */
export type TaskCaller = { principal: Principal; peer?: Peer };

/** By itself a peer has no role and no scope. */
export const peerCaller = (peer: Peer): TaskCaller => ({
  principal: { id: `${RESERVED_ID_PREFIX}agent:${peer.agentCode}`, roles: [], scopes: [], attributes: {} },
  peer,
});

/** The person whom the caller names, if the caller is to be believed. */
export const believed = ({ peer }: TaskCaller, named?: Principal): Principal | undefined =>
  peer?.trusted ? named : undefined;

/** A peer that has lost its trust also loses the tasks that it started for people. */
function isCallers({ principal, peer }: TaskCaller, run: Run): boolean {
  return peer?.trusted ? run.origin.sentBy === peer.agentCode : isOwner(principal, run.principal);
}

/** A task is a run of the agent on a thread. Someone else's looks like one that does not exist, even to an admin. */
export async function findTask(
  context: Context,
  caller: TaskCaller,
  agentCode: string,
  taskId: string,
): Promise<Result<Run>> {
  const run = await resolveRun(context, taskId);
  const isTask = run?.origin.agentCode === agentCode && run.origin.threadId !== undefined;
  return isTask && isCallers(caller, run) ? ok(run) : runNotFound(taskId);
}
