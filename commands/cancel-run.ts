import type { Principal } from '../aggregates/principal.ts';
import { ok, type Result } from '../aggregates/refusal.ts';
import { hasEnded, type Run } from '../aggregates/run/state.ts';
import type { Context } from './context.ts';
import { awaitRun, findRun, runNotFound } from './find.ts';

const CLOSING_MS = 2000;

/**
 * Asks the run to stop, and gives it once it has ended. If its worker is dead it is given still running, and ends when
 * another takes over. A run that had already ended keeps its status.
 */
export async function cancelRun(context: Context, who: Principal, runId: string): Promise<Result<Run>> {
  const found = await findRun(context, who, runId);
  if (!found.ok) return found;
  const { id } = found.value;
  const error = { code: 'cancelled', message: 'The run was cancelled.' } as const;
  const sent = await context.runs.send(id, { type: 'StopRun', status: 'cancelled', error, requestedBy: who.id });
  if (!sent.ok) return sent;
  const run = await awaitRun(context, id, hasEnded, { timeoutMs: context.limits.cancelGraceMs + CLOSING_MS });
  return run.erasedAt === undefined ? ok(run) : runNotFound(runId);
}
