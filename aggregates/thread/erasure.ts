import { ok, type Result } from '../refusal.ts';
import type { DomainEvent } from '../stored-event.ts';
import type { MessageFacts, Remains, ThreadEvent } from './events.ts';
import type { Entry, Thread } from './state.ts';

type EraseThread = { type: 'EraseThread'; at: string; requestedBy: string };
/** Erases the thread only if it is idle, and has been since before `before`. */
type ExpireThread = { type: 'ExpireThread'; at: string; before: string };
/** Every run of the thread has been told to erase itself, and all but `unfinishedRuns` have done so. */
type MarkErased = { type: 'MarkErased'; at: string; unfinishedRuns: string[] };
type RecordPurge = { type: 'RecordPurge'; at: string };

export type ErasureCommand = EraseThread | ExpireThread | MarkErased | RecordPurge;

type Decision = Result<ThreadEvent[]>;

export const isMarker = ({ type }: DomainEvent): boolean => type === ('ThreadErased' satisfies ThreadEvent['type']);

export const messageFacts = ({ parentSequence, runId, at, message }: Entry): MessageFacts => ({
  parentSequence,
  runId,
  at,
  role: message.role,
  ...(message.role === 'tool' && { failed: message.failed }),
  ...(message.role === 'assistant' && message.imported && { imported: true }),
});

function tombstone(thread: Thread, at: string, requestedBy?: string): Decision {
  const { id: threadId, owner, agentCode, createdAt, updatedAt } = thread;
  const messages = thread.entries.toArray().map(messageFacts);
  const facts = { threadId, owner, agentCode, messageCount: messages.length, messages, createdAt, updatedAt };
  const remains: Remains = { ...facts, erasedAt: at, ...(requestedBy !== undefined && { requestedBy }) };
  return ok([{ type: 'ThreadErasureRequested', at, remains }]);
}

export const eraseThread = (thread: Thread, { at, requestedBy }: EraseThread): Decision =>
  tombstone(thread, at, requestedBy);

export const expireThread = (thread: Thread, { at, before }: ExpireThread): Decision =>
  thread.queue.length === 0 &&
  thread.deferred.every(({ outcome }) => outcome !== undefined) &&
  thread.lastEventAt < before
    ? tombstone(thread, at)
    : ok([]);

export const markErased = ({ remains, version }: Thread, { at, unfinishedRuns }: MarkErased): Decision =>
  ok(remains ? [{ type: 'ThreadErased', at, version: version + 1, remains, unfinishedRuns }] : []);

export const recordPurge = ({ marker }: Thread, { at }: RecordPurge): Decision =>
  ok(marker && !marker.purged ? [{ type: 'ThreadPurged', at }] : []);
