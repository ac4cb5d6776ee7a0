import type { Principal } from '../aggregates/principal.ts';
import { ok, type Result } from '../aggregates/refusal.ts';
import { hasEnded, type Run } from '../aggregates/run/state.ts';
import type { Context } from './context.ts';
import { awaitRun, findRun, runNotFound } from './find.ts';

const CLOSING_MS = 2000;

/** Asks the run to stop, and does not wait for it to. */
export async function requestCancel(context: Context, who: Principal, runId: string): Promise<Result<Run>> {
  const found = await findRun(context, who, runId);
  if (!found.ok) return found;
  const error = { code: 'cancelled', message: 'The run was cancelled.' } as const;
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
  const timeoutMs = context.limits.cancelGraceMs + CLOSING_MS;
  const run = await awaitRun(context, asked.value.id, hasEnded, { timeoutMs });
  return run.erasedAt === undefined ? ok(run) : runNotFound(runId);
}
