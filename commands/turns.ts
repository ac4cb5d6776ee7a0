import { isDeepStrictEqual } from 'node:util';
import { openingMessages } from '../aggregates/input.ts';
import { ownerOf } from '../aggregates/principal.ts';
import { ok, type Result } from '../aggregates/refusal.ts';
import type { Run } from '../aggregates/run/state.ts';
import { summariesOf } from '../aggregates/run/summaries.ts';
import { transcriptOf } from '../aggregates/run/transcript.ts';
import { pendingCallsOf } from '../aggregates/thread/deferred.ts';
import { due } from '../aggregates/thread/due.ts';
import type { Thread } from '../aggregates/thread/state.ts';
import type { Context, TracedThreadCommand } from './context.ts';
import { handOverCalls, settleCall } from './deferred-calls.ts';
import { holderOf } from './find.ts';
import { eraseRunsOf, purgeThread } from './purge.ts';

// A turn spans two streams. Each function here can be repeated, and a crash half way leaves the rest due.

type Asker = Pick<Run, 'origin' | 'principal' | 'input'>;

const sender = ({ origin: { threadId = '', runId, agentCode, traceId }, principal }: Asker) => ({
  threadId,
  runId,
  agentCode,
  traceId,
  owner: ownerOf(principal),
});

export const turnRequestOf = (
  { limits }: Context,
  run: Asker,
): Extract<TracedThreadCommand, { type: 'RequestTurn' }> => ({
  type: 'RequestTurn',
  ...sender(run),
  onBusy: run.origin.onBusy ?? 'queue',
  maxQueued: limits.queuedPerThread,
  placement: run.origin.placement ?? { branchFrom: null, seen: 0 },
  // A retry or a rerun answers a question that the thread already has.
  messages: run.origin.source ? [] : openingMessages(run.origin.runId, run.input),
});

async function requestTurn(context: Context, run: Run): Promise<Result<Run>> {
  const { runs, threads } = context;
  const request = turnRequestOf(context, run);
  const answer = await threads.send(request.threadId, request);
  if (!answer.ok) {
    const error = { code: 'thread_unavailable', message: answer.refusal.message } as const;
    await runs.send(run.id, { type: 'StopRun', status: 'failed', error });
    return answer;
  }
  const thread = answer.value.state;
  const turn = thread.turns.get(run.id);
  const sent = await runs.send(
    run.id,
    turn?.status === 'granted'
      ? {
          type: 'TakeTurn',
          threadVersion: turn.version,
          head: turn.head,
          unknownCalls: thread.unknownCalls,
          pendingCalls: pendingCallsOf(thread),
          state: thread.sharedState,
        }
      : { type: 'AwaitTurn' },
  );
  return sent.ok ? ok(sent.value.state) : sent;
}

/** Asks the run's thread for the turn, and tells the run the answer. */
export function takeTurn(context: Context, run: Run): Promise<Result<Run>> {
  const { turnRequests } = context;
  const request = turnRequests.get(run.id) ?? requestTurn(context, run).finally(() => turnRequests.delete(run.id));
  turnRequests.set(run.id, request);
  return request;
}

/** Gives the thread the turn's messages and its turn back, and only then ends the run. */
export async function closeTurn(context: Context, run: Run): Promise<void> {
  if (run.turn === 'aside') return settleCall(context, run);
  // Whoever is told that a call is pending can count on its approval being open.
  await handOverCalls(context, run);
  const { runs, threads } = context;
  const from = sender(run);
  const held = run.turn === 'held';
  const before = await threads.load(from.threadId);
  const changed = <Value>(now: Value, earlier: Value): Value | undefined =>
    held && !isDeepStrictEqual(now, earlier) ? now : undefined;
  // The only refusal is for another owner's thread, which the run never joined.
  const ended = await threads.send(from.threadId, {
    type: 'EndTurn',
    ...from,
    messages: transcriptOf(run),
    summaries: summariesOf(run),
    state: changed(run.sharedState, before.sharedState),
    unknownCalls: changed(run.unknownCalls, before.unknownCalls),
  });
  // Every run comes by here, also one that the thread never recorded and so cannot erase.
  if (ended.ok && ended.value.state.remains) await runs.send(run.id, { type: 'EraseRun' });
  await runs.send(run.id, { type: 'EndRun' });
}

/**
 * The run that has the turn but believes itself queued. It happens when one process grants the turn and dies, while
 * another is still passing on the thread's earlier answer.
 */
export async function missedGrant(context: Context, thread: Thread): Promise<Run | undefined> {
  const holder = await holderOf(context, thread);
  return holder?.turn === 'awaited' && !holder.outcome ? holder : undefined;
}

export async function replaceRun({ runs }: Context, runId: string): Promise<void> {
  const error = { code: 'cancelled', message: 'A newer message replaced the run.' } as const;
  await runs.send(runId, { type: 'StopRun', status: 'cancelled', error });
}

/** Does what a thread is owed: erases it, cancels the run that a newer one replaces, or gives the next one its turn. */
export async function serveThread(context: Context, thread: Thread): Promise<void> {
  const owed = due(thread);
  if (owed?.type === 'erase') {
    await eraseRunsOf(context, thread.id, owed.runIds);
  } else if (owed?.type === 'purge') {
    await purgeThread(context, thread.id, owed.before);
  } else if (owed?.type === 'cancel') {
    await replaceRun(context, owed.runId);
  } else if (owed) {
    // The run must be due before the thread grants, or a crash between the two would leave neither of them due.
    await context.turnRequests.get(owed.runId);
    const offered = await context.runs.send(owed.runId, { type: 'OfferTurn' });
    if (offered.ok && offered.value.state.turn === 'wanted') await takeTurn(context, offered.value.state);
  } else {
    const holder = await missedGrant(context, thread);
    if (holder) await takeTurn(context, holder);
  }
}
