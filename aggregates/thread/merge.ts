import { isDeepStrictEqual } from 'node:util';
import { type InputMessage, plainText } from '../input.ts';
import { type Message, textOf } from '../message.ts';
import { ok, type Result, refused } from '../refusal.ts';
import { type Entry, entryAt, lineBackFrom, type Thread } from './state.ts';

/** Where a run's input joins its thread. */
export type Placement = {
  /** The message to branch from, or null to follow whatever is last when the turn is granted. */
  branchFrom: number | null;
  /** How many messages the thread held when the input was merged. */
  seen: number;
};

export type Merge = {
  placement: Placement;
  /** What the thread does not hold yet. */
  fresh: InputMessage[];
  /** Whether there is something to answer: a new message, or a known one to answer again. */
  asks: boolean;
};

type Said = InputMessage | Message;

const contentOf = (said: Said): InputMessage['content'] => {
  if ('parts' in said) return textOf(said.parts);
  return said.role === 'user' ? said.content : plainText(said.content);
};

const saysTheSame = (one: Said, other: Said): boolean =>
  one.role === other.role && isDeepStrictEqual(contentOf(one), contentOf(other));

const entriesOf = (thread: Thread, sequences: readonly number[] = []): Entry[] =>
  sequences.flatMap((sequence) => entryAt(thread, sequence) ?? []);

const childrenOf = (thread: Thread, sequence: number): Entry[] => entriesOf(thread, thread.children.get(sequence));

/** The newest entry that says the same, among those that follow `from` with no user message in between. */
function findByPlace(thread: Thread, from: number, sent: InputMessage): Entry | undefined {
  const stack = childrenOf(thread, from);
  for (let entry = stack.pop(); entry; entry = stack.pop()) {
    if (saysTheSame(entry.message, sent)) return entry;
    if (entry.message.role !== 'user') stack.push(...childrenOf(thread, entry.sequence));
  }
  return undefined;
}

/** The end of the reply that follows `from`, which a client may have missed or left out. */
function endOfReply(thread: Thread, from: number): number {
  let end = from;
  for (;;) {
    const reply = childrenOf(thread, end).findLast((entry) => entry.message.role !== 'user');
    if (!reply) return end;
    end = reply.sequence;
  }
}

/**
 * How many of the first messages repeat the last user messages of the current line, looking only at entries after
 * `afterSequence`. The last message never counts: a person may well say "yes" twice.
 */
export function countRepeated(thread: Thread, messages: readonly Said[], afterSequence: number): number {
  const recent: Message[] = [];
  for (const { sequence, message } of lineBackFrom(thread, thread.head)) {
    if (sequence <= afterSequence || recent.length >= messages.length - 1) break;
    if (message.role === 'user') recent.push(message);
  }
  recent.reverse();
  const startsHere = (_: Message, start: number): boolean =>
    recent.every((message, index) => index < start || saysTheSame(message, messages[index - start] as Said));
  const start = recent.findIndex(startsHere);
  return start === -1 ? 0 : recent.length - start;
}

type Walk = { cursor: number | null; fresh: InputMessage[]; edited: boolean };

/** Follows the client's list down the thread, by id or else by place, for as long as the two agree. */
function walk(thread: Thread, sent: readonly InputMessage[]): Result<Walk> {
  const found: Walk = { cursor: null, fresh: [], edited: false };
  for (const [index, message] of sent.entries()) {
    const named = entriesOf(thread, message.id === undefined ? [] : thread.sequencesById.get(message.id));
    if (message.role === 'user' && named.some((entry) => entry.message.role !== 'user')) {
      return refused('MESSAGE_CONFLICT', `Message ${message.id} is recorded and is not a user's. Choose another id.`);
    }
    // What a client says of an assistant message is never believed, so its id is enough.
    let match = named.findLast((entry) => message.role !== 'user' || saysTheSame(entry.message, message));
    const isQuestion = index === sent.length - 1 && message.role === 'user';
    if (named.length === 0 && !isQuestion && found.fresh.length === 0) {
      match = findByPlace(thread, found.cursor ?? 0, message);
    }
    if (match && !found.edited) {
      if (match.sequence > (found.cursor ?? 0)) Object.assign(found, { cursor: match.sequence, fresh: [] });
    } else if (message.role === 'user') {
      const original = found.edited ? undefined : named.at(-1);
      if (original) Object.assign(found, { cursor: original.parentSequence, fresh: [], edited: true });
      found.fresh.push(message);
    }
  }
  return ok(found);
}

function onceEach(messages: readonly InputMessage[]): Result<InputMessage[]> {
  const byId = new Map<string | number, InputMessage>();
  for (const [index, message] of messages.entries()) {
    const earlier = byId.get(message.id ?? index);
    if (earlier && !saysTheSame(earlier, message)) {
      return refused('MESSAGE_CONFLICT', `Two different messages have the id ${message.id}. Give each its own.`);
    }
    byId.set(message.id ?? index, message);
  }
  return ok([...byId.values()]);
}

/**
 * Works out what is new in a history that a client sends. Only user messages can be new, except in an empty thread,
 * which may be opened with the text of an earlier conversation. Tool calls and results are never taken from a client.
 */
export function merge(thread: Thread, history: readonly InputMessage[]): Result<Merge> {
  const distinct = onceEach(history.filter(({ role }) => role === 'user' || role === 'assistant'));
  if (!distinct.ok) return distinct;
  const sent = distinct.value;
  const seen = thread.entries.size;
  if (seen === 0) {
    const lastQuestion = sent.findLastIndex(({ role }) => role === 'user');
    const fresh = sent.slice(0, lastQuestion + 1).filter(({ role, content }) => role === 'user' || content.length > 0);
    return ok({ placement: { branchFrom: null, seen }, fresh, asks: fresh.length > 0 });
  }

  const walked = walk(thread, sent);
  if (!walked.ok) return walked;
  const { cursor, edited } = walked.value;
  let { fresh } = walked.value;
  if (cursor === null && sent.some(({ role }) => role === 'assistant')) {
    // A renamed window of the history lines up with the end of the thread and not with its start.
    fresh = fresh.slice(countRepeated(thread, fresh, 0));
  }
  const follows = cursor !== null && fresh.length > 0 && !edited ? endOfReply(thread, cursor) : cursor;
  const asks = fresh.length > 0 || sent.at(-1)?.role === 'user';
  return ok({ placement: { branchFrom: follows === thread.head ? null : follows, seen }, fresh, asks });
}
