import { type InputMessage, plainText } from '../input.ts';
import { type Message, textOf } from '../message.ts';
import { ok, type Result, refused } from '../refusal.ts';
import { lastOfTurns } from './deferred.ts';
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
  /** Whether the client's copy of a reply differs from the record, as it does after a stream that was cut. */
  outdated: boolean;
};

type Said = InputMessage | Message;

/** The last recorded message that a client holds, and the user messages that it has after that one. */
type Reading = { cursor: number | null; fresh: InputMessage[] };

const isUser = ({ role }: Said): boolean => role === 'user';

/** Equal for two messages that say the same, whether their text comes as a string or in parts. */
export function gistOf(said: Said): string {
  if ('parts' in said) return `assistant:${textOf(said.parts)}`;
  const { role, content } = said;
  if (role !== 'user' || typeof content === 'string' || content.every(({ type }) => type === 'text')) {
    return `${role}:${plainText(content)}`;
  }
  return JSON.stringify(content.map((part) => (part.type === 'text' ? part.text : [part.type, part.source.value])));
}

const entriesOf = (thread: Thread, sequences: readonly number[] = []): Entry[] =>
  sequences.flatMap((sequence) => entryAt(thread, sequence) ?? []);

const childrenOf = (thread: Thread, sequence: number): Entry[] => entriesOf(thread, thread.children.get(sequence));

/** The newest entry that says the same, among those that follow `from` with no user message in between. */
function findByPlace(thread: Thread, from: number, sent: InputMessage): Entry | undefined {
  const gist = gistOf(sent);
  const stack = childrenOf(thread, from);
  for (let entry = stack.pop(); entry; entry = stack.pop()) {
    if (entry.message.role === sent.role && gistOf(entry.message) === gist) return entry;
    if (!isUser(entry.message)) for (const child of childrenOf(thread, entry.sequence)) stack.push(child);
  }
  return undefined;
}

/** The end of the reply that follows `from`, which a client may have missed or left out. */
function endOfReply(thread: Thread, from: number): number {
  let end = from;
  while (end !== thread.head) {
    const reply = childrenOf(thread, end).findLast(({ message }) => !isUser(message));
    if (!reply) break;
    end = reply.sequence;
  }
  return end;
}

/** Where the current line ended before the turn that is under way. */
function endBeforeTurn(thread: Thread): number {
  for (const { runId, sequence } of lineBackFrom(thread, thread.head)) if (runId !== thread.holder) return sequence;
  return 0;
}

/** The last user messages of the current line, oldest first. */
function lastQuestions(thread: Thread, count: number, afterSequence = 0): Entry[] {
  const questions: Entry[] = [];
  for (const entry of lineBackFrom(thread, thread.head)) {
    if (entry.sequence <= afterSequence || questions.length >= count) break;
    if (isUser(entry.message)) questions.push(entry);
  }
  return questions.reverse();
}

/** For each entry, how many of the first messages repeat the entries that end with it (Knuth, Morris and Pratt). */
function overlaps(entries: readonly Entry[], messages: readonly Said[]): number[] {
  const wanted = messages.map(gistOf);
  const gists = [...wanted, undefined, ...entries.map(({ message }) => gistOf(message))];
  const lengths = [0];
  for (const gist of gists.slice(1)) {
    let length = lengths.at(-1) ?? 0;
    while (length > 0 && gist !== gists[length]) length = lengths[length - 1] ?? 0;
    lengths.push(gist === gists[length] ? length + 1 : 0);
  }
  return lengths.slice(wanted.length + 1);
}

/**
 * How many of the first messages repeat the last user messages of the current line, looking only at entries after
 * `afterSequence`. The last message never counts: a person may well say "yes" twice.
 */
export function countRepeated(thread: Thread, messages: readonly Said[], afterSequence: number): number {
  const recent = lastQuestions(thread, messages.length - 1, afterSequence);
  return overlaps(recent, messages.slice(0, recent.length)).at(-1) ?? 0;
}

/** `rest` is what follows the cursor and is not recorded under its id. After an edit it is all that follows. */
type Anchor = { cursor: number | null; rest: InputMessage[]; edited: boolean; outdated: boolean };

function readByIds(thread: Thread, sent: readonly InputMessage[]): Result<Anchor> {
  const anchor: Anchor = { cursor: null, rest: [], edited: false, outdated: false };
  for (const message of sent) {
    const named = entriesOf(thread, message.id === undefined ? [] : thread.sequencesById.get(message.id));
    if (isUser(message) && named.some((entry) => !isUser(entry.message))) {
      return refused('MESSAGE_CONFLICT', `Message ${message.id} is recorded and is not a user's. Choose another id.`);
    }
    const newest = named.at(-1);
    if (!newest || anchor.edited) {
      anchor.rest.push(message);
      continue;
    }
    const gist = gistOf(message);
    const same = named.findLast((entry) => gistOf(entry.message) === gist);
    if (!same && isUser(message)) {
      Object.assign(anchor, { cursor: newest.parentSequence, rest: [message], edited: true });
      continue;
    }
    // What a client says of an assistant message is never believed, so its id is enough.
    const { sequence } = same ?? newest;
    anchor.outdated ||= !same;
    if (sequence > (anchor.cursor ?? 0)) Object.assign(anchor, { cursor: sequence, rest: [] });
  }
  return ok(anchor);
}

/** Follows renamed messages down the thread. Each turn is searched at most twice, however much a client sends. */
function readByPlace(thread: Thread, { cursor: from, rest }: Anchor): Reading {
  let cursor = from;
  for (const [index, message] of rest.entries()) {
    const next = rest[index + 1];
    // The last words of a reply are enough to tell it from one that was regenerated.
    if (!isUser(message) && next && !isUser(next)) continue;
    const isQuestion = isUser(message) && !next;
    const match = isQuestion ? undefined : findByPlace(thread, cursor ?? 0, message);
    if (match) cursor = match.sequence;
    else if (isUser(message)) return { cursor, fresh: rest.slice(index).filter(isUser) };
  }
  return { cursor, fresh: [] };
}

/** A renamed window of the history lines up with some later part of the current line, and not with its start. */
function readAsWindow(thread: Thread, sent: readonly InputMessage[], fromStart: Reading): Reading {
  const users = sent.filter(isUser);
  const earlier = sent.at(-1)?.role === 'user' ? users.slice(0, -1) : users;
  const atEnd = overlaps(lastQuestions(thread, earlier.length), earlier).at(-1) ?? 0;
  const fromEnd = { cursor: thread.head, fresh: users.slice(atEnd) };
  if (fromStart.fresh.length === users.length - earlier.length) {
    const lastSent = sent.findLast((said) => !isUser(said));
    const lastRecorded = [entryAt(thread, thread.head), lastOfTurns(thread)];
    const endsAlike = lastSent && lastRecorded.some((entry) => entry && gistOf(lastSent) === gistOf(entry.message));
    return atEnd === earlier.length && endsAlike ? fromEnd : fromStart;
  }
  if (atEnd === earlier.length) return fromEnd;
  const questions = lastQuestions(thread, Number.POSITIVE_INFINITY);
  const end = overlaps(questions, earlier).lastIndexOf(earlier.length);
  const replaced = end === -1 ? undefined : questions[end + 1];
  if (replaced) return { cursor: replaced.parentSequence, fresh: users.slice(earlier.length) };
  return fromEnd.fresh.length < fromStart.fresh.length ? fromEnd : fromStart;
}

function onceEach(messages: readonly InputMessage[]): Result<InputMessage[]> {
  const byId = new Map<string | number, InputMessage>();
  for (const [index, message] of messages.entries()) {
    const earlier = byId.get(message.id ?? index);
    if (earlier && gistOf(earlier) !== gistOf(message)) {
      return refused('MESSAGE_CONFLICT', `Two different messages have the id ${message.id}. Give each its own.`);
    }
    byId.set(message.id ?? index, message);
  }
  return ok([...byId.values()]);
}

function read(thread: Thread, sent: readonly InputMessage[], anchor: Anchor): Reading {
  if (anchor.edited) return { cursor: anchor.cursor, fresh: anchor.rest.filter(isUser) };
  const byPlace = readByPlace(thread, anchor);
  const { cursor, fresh } =
    anchor.cursor === null && !sent.every(isUser) ? readAsWindow(thread, sent, byPlace) : byPlace;
  if (cursor === null || fresh.length === 0) return { cursor, fresh };
  const end = endOfReply(thread, cursor);
  // A client that lacks only the turn under way is a second tab, whose message joins the line behind that turn.
  return { cursor: end === endBeforeTurn(thread) ? null : end, fresh };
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
    const fresh = sent.slice(0, sent.findLastIndex(isUser) + 1).filter((said) => isUser(said) || said.content.length);
    return ok({ placement: { branchFrom: null, seen }, fresh, asks: fresh.length > 0, outdated: false });
  }

  const anchor = readByIds(thread, sent);
  if (!anchor.ok) return anchor;
  const { cursor, fresh } = read(thread, sent, anchor.value);
  const asksAgain = sent.at(-1)?.role === 'user' && entryAt(thread, cursor ?? 0)?.message.role === 'user';
  const placement = { branchFrom: cursor === thread.head ? null : cursor, seen };
  return ok({ placement, fresh, asks: fresh.length > 0 || asksAgain, outdated: anchor.value.outdated });
}
