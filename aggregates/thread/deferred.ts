import type { Message } from '../message.ts';
import { ok, type Result } from '../refusal.ts';
import type { PendingCalls, ThreadEvent, UnknownCalls } from './events.ts';
import { type Entry, lineBackFrom, type Thread } from './state.ts';

// Calls that wait for someone else's approval in runs of their own. `runId` is that run's.

export type DeferCall = { type: 'DeferCall'; at: string; runId: string; digests: string[] };
export type SettleCall = { type: 'SettleCall'; at: string; runId: string; message: Message; doubts: UnknownCalls };

type Decision = Result<ThreadEvent[]>;

export const deferCall = (thread: Thread, { at, runId, digests }: DeferCall): Decision =>
  ok(thread.deferred.has(runId) ? [] : [{ type: 'CallDeferred', at, runId, digests }]);

/** A call is pending until its outcome is on the current line, since no model knows of it before. */
export const pendingCallsOf = ({ deferred }: Thread): PendingCalls =>
  Object.fromEntries(
    [...deferred].flatMap(([runId, { digests, isOnLine }]) => (isOnLine ? [] : digests.map((each) => [each, runId]))),
  );

/** Puts the outcomes that the line lacks at its end. `added` is how many messages the same append has put there. */
export function joinOutcomes({ deferred, entries, head }: Thread, at: string, added: number): ThreadEvent[] {
  const held = [...deferred].flatMap(([runId, { outcome, isOnLine }]) =>
    outcome && !isOnLine ? [{ runId, outcome }] : [],
  );
  return held.map(({ runId, outcome }, index) => {
    const before = added + index;
    const place = {
      parentSequence: before === 0 ? head : entries.size + before,
      firstSequence: entries.size + before + 1,
    };
    return { type: 'OutcomeJoined', at, runId, ...place, content: { messages: [outcome] } };
  });
}

/** While a run has the turn the outcome is held, and joins after that turn's messages. */
export function settleCall(thread: Thread, { at, runId, message, doubts }: SettleCall): Decision {
  const call = thread.deferred.get(runId);
  if (!call || call.outcome) return ok([]);
  const settled: ThreadEvent = { type: 'CallSettled', at, runId, doubts, content: { message } };
  if (thread.holder !== null) return ok([settled]);
  const deferred = thread.deferred.set(runId, { ...call, outcome: message });
  return ok([settled, ...joinOutcomes({ ...thread, deferred }, at, 0)]);
}

/** The last entry that a turn added. A client that has it is up to date, though outcomes may have joined since. */
export function lastOfTurns(thread: Thread): Entry | undefined {
  for (const entry of lineBackFrom(thread, thread.head)) if (!thread.deferred.has(entry.runId)) return entry;
  return undefined;
}

/** An outcome joins while no client is listening, so one whose history lacks it must be shown it. */
export const lacksOutcome = ({ deferred }: Thread, history: readonly { id?: string }[]): boolean =>
  deferred.some(({ outcome, isOnLine }) => isOnLine && !history.some(({ id }) => id === outcome?.id));
