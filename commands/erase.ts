import { ChosenId } from '../aggregates/identifiers.ts';
import { maySee, type Principal } from '../aggregates/principal.ts';
import { ok, type Result } from '../aggregates/refusal.ts';
import { newTraceId } from '../aggregates/trace-context.ts';
import { stoppingMs } from './cancel-run.ts';
import type { Context } from './context.ts';
import { awaitRunGone, isPurged } from './delegations/await-erasure.ts';
import { awaitRun, awaitThread, threadNotFound } from './find.ts';

// These write the tombstone, and wait a bounded time for a worker to do the rest.

async function awaitErasure(context: Context, threadId: string, signal?: AbortSignal): Promise<boolean> {
  const deadlineMs = context.clock.monotonicMs() + stoppingMs(context);
  const patience = () => ({ signal, timeoutMs: Math.max(deadlineMs - context.clock.monotonicMs(), 0) });
  const thread = await awaitThread(context, threadId, isPurged, patience());
  const runs = await Promise.all(thread.unfinishedRuns.map((id) => awaitRunGone(context, id, patience)));
  return isPurged(thread) && runs.every(Boolean);
}

/** `erased` is false while the erasure is still under way. It goes on by itself, and asking again says how it stands. */
export async function eraseThread(
  context: Context,
  who: Principal,
  threadId: string,
  signal?: AbortSignal,
): Promise<Result<{ erased: boolean }>> {
  const { threads } = context;
  const thread = ChosenId.safeParse(threadId).success ? await threads.load(threadId) : undefined;
  if (!thread || thread.status === 'new' || !maySee(who, (thread.remains ?? thread).owner)) {
    return threadNotFound(threadId);
  }
  const sent = await threads.send(threadId, {
    type: 'EraseThread',
    requestedBy: who.id,
    traceId: newTraceId(context.ids),
  });
  return sent.ok ? ok({ erased: await awaitErasure(context, threadId, signal) }) : sent;
}

/** Erases the thread if it has been idle since before that time. Says whether this call began an erasure. */
export async function expireThread(
  context: Context,
  id: string,
  before: string,
  signal: AbortSignal,
): Promise<boolean> {
  const sent = await context.threads.send(id, { type: 'ExpireThread', before, traceId: newTraceId(context.ids) });
  if (!sent.ok || sent.value.events.length === 0) return false;
  await awaitErasure(context, id, signal);
  return true;
}

/** Erases the run if it has no thread and ended before that time. Says whether this call began an erasure. */
export async function expireRun(context: Context, id: string, before: string, signal: AbortSignal): Promise<boolean> {
  const sent = await context.runs.send(id, { type: 'ExpireRun', before });
  if (!sent.ok || sent.value.events.length === 0) return false;
  await awaitRun(context, id, isPurged, { signal, timeoutMs: stoppingMs(context) });
  return true;
}
