import type { Principal } from '../aggregates/principal.ts';
import { ok, type Result } from '../aggregates/refusal.ts';
import { hasEnded, type Run } from '../aggregates/run/state.ts';
import type { Context } from './context.ts';
import { awaitRun, findRun, findThread, holderOf, resolveRun, runNotFound } from './find.ts';

const CLOSING_MS = 2000;

/** How long a run that is asked to stop may take: a running tool's grace, and the appends that end it. */
export const stoppingMs = ({ limits }: Context): number => limits.cancelGraceMs + CLOSING_MS;

/** Asks the run to stop, and does not wait for it to. */
export async function requestCancel(
  context: Context,
  who: Principal,
  runId: string,
  message = 'The run was cancelled.',
): Promise<Result<Run>> {
  const found = await findRun(context, who, runId);
  if (!found.ok) return found;
  const error = { code: 'cancelled', message } as const;
  const command = { type: 'StopRun', status: 'cancelled', error, requestedBy: who.id } as const;
  const sent = await context.runs.send(found.value.id, command);
  return sent.ok ? ok(sent.value.state) : sent;
}

/**
 * Asks the run to stop, and gives it once it has ended. If its worker is dead it is given still running, and ends when
 * another takes over. A run that had already ended keeps its status.
 */
export async function cancelRun(context: Context, who: Principal, runId: string): Promise<Result<Run>> {
  const asked = await requestCancel(context, who, runId);
  if (!asked.ok) return asked;
  const run = await awaitRun(context, asked.value.id, hasEnded, { timeoutMs: stoppingMs(context) });
  return run.erasedAt === undefined ? ok(run) : runNotFound(runId);
}

/** Asks a run of the thread to stop: the one named, or else the one that has the turn. Says whether there was one. */
export async function stopThread(
  context: Context,
  who: Principal,
  threadId: string,
  runId?: string,
): Promise<Result<boolean>> {
  const thread = await findThread(context, who, threadId);
  if (!thread.ok) return ok(false);
  const run = await (runId === undefined ? holderOf(context, thread.value) : resolveRun(context, runId));
  if (run?.origin.threadId !== threadId || hasEnded(run)) return ok(false);
  const asked = await requestCancel(context, who, run.id);
  return asked.ok ? ok(true) : asked;
}
