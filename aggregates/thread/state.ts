import { List, OrderedMap, Map as PersistentMap, Set as PersistentSet } from 'immutable';
import type { Json } from '../json.ts';
import type { Marker } from '../marker.ts';
import { callsOf, type Message } from '../message.ts';
import type { Owner } from '../principal.ts';
import { unknownEvent } from '../stored-event.ts';
import type { Addition, Remains, ThreadEvent, UnknownCalls } from './events.ts';

export type Entry = { sequence: number; parentSequence: number; runId: string; at: string; message: Message };

export type Turn =
  | { status: 'queued' | 'withdrawn' }
  /** `head` is the turn's last message so far, and `version` the thread's when the turn was granted. */
  | { status: 'granted' | 'ended'; version: number; head: number };

/** A call that went on in a run of its own. An edit may leave its outcome behind, which then joins the new line too. */
export type Deferred = { digests: string[]; outcome?: Message; doubts?: UnknownCalls; isOnLine: boolean };

/** The collections are persistent, so that folding an event never copies the history. */
export type Thread = Readonly<{
  id: string;
  version: number;
  status: 'new' | 'active' | 'erasing' | 'erased';
  /** From its tombstone on a thread is nobody's, so every check of ownership refuses it. */
  owner: Owner;
  agentCode: string;
  createdAt: string;
  /** When a turn last began or ended. */
  updatedAt: string;
  lastEventAt: string;
  entries: List<Entry>;
  /** An edited message keeps its id on its branch, so an id may name several entries. */
  sequencesById: PersistentMap<string, readonly number[]>;
  children: PersistentMap<number, readonly number[]>;
  callIds: PersistentSet<string>;
  /** By the last message that each covers. */
  summaries: PersistentMap<number, string>;
  /** The last message of the current line. */
  head: number;
  holder: string | null;
  queue: readonly { runId: string; replaces: boolean }[];
  turns: PersistentMap<string, Turn>;
  sharedState: Json | undefined;
  unknownCalls: UnknownCalls;
  /** By that run's id, oldest first. */
  deferred: OrderedMap<string, Deferred>;
  remains?: Remains;
  marker?: Marker;
  /** Runs that were still stopping when the marker was written. */
  unfinishedRuns: readonly string[];
}>;

export const initial: Thread = {
  id: '',
  version: 0,
  status: 'new',
  owner: { id: '' },
  agentCode: '',
  createdAt: '',
  updatedAt: '',
  lastEventAt: '',
  entries: List(),
  sequencesById: PersistentMap(),
  children: PersistentMap(),
  callIds: PersistentSet(),
  summaries: PersistentMap(),
  head: 0,
  holder: null,
  queue: [],
  turns: PersistentMap(),
  sharedState: undefined,
  unknownCalls: {},
  deferred: OrderedMap(),
  unfinishedRuns: [],
};

export const entriesAdded = (event: Addition & { at: string; content: { messages: Message[] } }): Entry[] =>
  event.content.messages.map((message, index) => ({
    sequence: event.firstSequence + index,
    parentSequence: index === 0 ? event.parentSequence : event.firstSequence + index - 1,
    runId: event.runId,
    at: event.at,
    message,
  }));

function add(thread: Thread, event: Parameters<typeof entriesAdded>[0]): Thread {
  let { entries, sequencesById, children, callIds } = thread;
  let head = event.parentSequence;
  for (const entry of entriesAdded(event)) {
    const { message, sequence } = entry;
    const withThis = (sequences: readonly number[] = []): number[] => [...sequences, sequence];
    entries = entries.push(entry);
    sequencesById = sequencesById.update(message.id, withThis);
    children = children.update(entry.parentSequence, withThis);
    if (message.role === 'assistant') for (const call of callsOf(message.parts)) callIds = callIds.add(call.callId);
    head = sequence;
  }
  return { ...thread, entries, sequencesById, children, callIds, head, updatedAt: event.at };
}

function deferredOnBranch(thread: Thread, from: number): Thread['deferred'] {
  if (from === thread.head || thread.deferred.isEmpty()) return thread.deferred;
  const onLine = new Set(lineTo(thread, from).map(({ runId }) => runId));
  return thread.deferred.map((call, runId) => ({ ...call, isOnLine: onLine.has(runId) }));
}

function join(thread: Thread, event: Extract<ThreadEvent, { type: 'OutcomeJoined' }>): Thread {
  const { doubts, ...call } = thread.deferred.get(event.runId) ?? { digests: [] as string[] };
  const others = Object.entries(thread.unknownCalls).filter(([digest]) => !doubts || !call.digests.includes(digest));
  return {
    ...add(thread, event),
    deferred: thread.deferred.set(event.runId, { ...call, isOnLine: true }),
    unknownCalls: { ...Object.fromEntries(others), ...doubts },
  };
}

export function evolve(before: Thread, event: ThreadEvent): Thread {
  const thread = { ...before, version: before.version + 1, lastEventAt: event.at };
  const queueWithout = (runId: string): Thread['queue'] => thread.queue.filter((queued) => queued.runId !== runId);
  switch (event.type) {
    case 'ThreadOpened': {
      const { threadId: id, owner, agentCode, at } = event;
      return { ...thread, id, status: 'active', owner, agentCode, createdAt: at, updatedAt: at };
    }
    case 'TurnQueued':
      return {
        ...thread,
        queue: [...thread.queue, { runId: event.runId, replaces: event.replaces }],
        turns: thread.turns.set(event.runId, { status: 'queued' }),
      };
    case 'TurnGranted': {
      const added = add(thread, event);
      const turns = thread.turns.set(event.runId, { status: 'granted', version: thread.version, head: added.head });
      const deferred = deferredOnBranch(thread, event.parentSequence);
      return { ...added, holder: event.runId, queue: queueWithout(event.runId), turns, deferred };
    }
    case 'TurnEnded': {
      const added = add(thread, event);
      return {
        ...added,
        holder: null,
        turns: thread.turns.update(event.runId, (turn) => ({ version: 0, ...turn, status: 'ended', head: added.head })),
        sharedState: event.content.state === undefined ? thread.sharedState : event.content.state,
        unknownCalls: event.unknownCalls ?? thread.unknownCalls,
      };
    }
    case 'CallDeferred':
      return { ...thread, deferred: thread.deferred.set(event.runId, { digests: event.digests, isOnLine: false }) };
    case 'CallSettled': {
      const settled = { outcome: event.content.message, doubts: event.doubts };
      return { ...thread, deferred: thread.deferred.update(event.runId, (call) => call && { ...call, ...settled }) };
    }
    case 'OutcomeJoined':
      return join(thread, event);
    case 'SummaryRecorded':
      return { ...thread, summaries: thread.summaries.set(event.through, event.content.text) };
    case 'TurnWithdrawn':
      return {
        ...thread,
        queue: queueWithout(event.runId),
        turns: thread.turns.set(event.runId, { status: 'withdrawn' }),
      };
    case 'ThreadErasureRequested':
      return { ...thread, status: 'erasing', owner: initial.owner, remains: event.remains };
    case 'ThreadErased': {
      // It takes nothing from the state before, of which a reader may have seen all, some or none.
      const { version, remains, unfinishedRuns } = event;
      const marker = { version, purged: false };
      return { ...initial, id: remains.threadId, version, status: 'erased', remains, unfinishedRuns, marker };
    }
    case 'ThreadPurged':
      return { ...thread, marker: thread.marker && { ...thread.marker, purged: true } };
    default:
      return unknownEvent(event);
  }
}

export const entryAt = (thread: Thread, sequence: number): Entry | undefined =>
  sequence > 0 ? thread.entries.get(sequence - 1) : undefined;

/** The line that ends at `head`, newest first. It is lazy, so a window costs its own length and not the thread's. */
export function* lineBackFrom(thread: Thread, head: number): Generator<Entry> {
  for (let entry = entryAt(thread, head); entry; entry = entryAt(thread, entry.parentSequence)) yield entry;
}

export const lineTo = (thread: Thread, head: number): Entry[] => [...lineBackFrom(thread, head)].reverse();
