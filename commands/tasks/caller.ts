import { isOwner, ownerOf, type Principal, RESERVED_ID_PREFIX } from '../../aggregates/principal.ts';
import { ok, type Result } from '../../aggregates/refusal.ts';
import type { Run } from '../../aggregates/run/state.ts';
import type { Context } from '../context.ts';
import { resolveRun, runNotFound } from '../find.ts';

/** An agent that has proved its name by a signature. Local agents are trusted. `tenant` is its owner's. */
export type Peer = {
  agentCode: string;
  trusted: boolean;
  isLocal?: true;
  tenant?: string;
  /** The origin of its endpoint, if an admin or the code gave that. */
  vettedOrigin?: string;
};

/** Whoever hires an agent: a user, or a peer. */
export type TaskCaller = { principal: Principal; peer?: Peer };

/** By itself a peer has no role and no scope. */
export const peerCaller = (peer: Peer): TaskCaller => ({
  principal: {
    ...ownerOf({ id: `${RESERVED_ID_PREFIX}agent:${peer.agentCode}`, tenant: peer.tenant }),
    roles: [],
    scopes: [],
    attributes: {},
  },
  peer,
});

/** The person whom the caller names, if the caller is to be believed. A tenant's peer speaks for nobody outside it. */
export const believed = ({ peer }: TaskCaller, named?: Principal): Principal | undefined =>
  peer?.trusted && (peer.tenant === undefined || peer.tenant === named?.tenant) ? named : undefined;

/** A peer that has lost its trust also loses the tasks that it started for people. */
function isCallers({ principal, peer }: TaskCaller, run: Run): boolean {
  return peer?.trusted ? run.origin.sentBy === peer.agentCode : isOwner(principal, run.principal);
}

/** A task is a run of the agent, on a thread or for a peer. Someone else's looks like one that does not exist, even to an admin. */
export async function findTask(
  context: Context,
  caller: TaskCaller,
  agentCode: string,
  taskId: string,
): Promise<Result<Run>> {
  const run = await resolveRun(context, taskId);
  const isTask = run?.origin.agentCode === agentCode && (run.origin.threadId ?? run.origin.sentBy) !== undefined;
  return isTask && isCallers(caller, run) ? ok(run) : runNotFound(taskId);
}
