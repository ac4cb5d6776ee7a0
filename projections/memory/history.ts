import { openingMessages } from '../../aggregates/input.ts';
import type { Message } from '../../aggregates/message.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { type Entry, entryAt, type Thread } from '../../aggregates/thread/state.ts';

export type Said = Pick<Entry, 'sequence' | 'parentSequence' | 'runId' | 'message'>;

/** The conversation that a loop answers: the line that ends at `head`, in a tree of messages. */
export type History = {
  runId: string;
  head: number;
  at(sequence: number): Said | undefined;
  hasSummary(through: number): boolean;
};

/** A run with no thread has only the messages of its input. */
export function historyOf({ id: runId, head, input, origin }: Run, thread: Thread | undefined): History {
  if (thread) {
    const hasSummary = (through: number): boolean => thread.summaries.has(through);
    // A retry or a fork answers the question of its source.
    const asker = origin.source && entryAt(thread, head)?.runId;
    return { runId: asker ?? runId, head, at: (sequence) => entryAt(thread, sequence), hasSummary };
  }
  const line = openingMessages(runId, input).map((message, index) => ({
    sequence: index + 1,
    parentSequence: index,
    runId,
    message,
  }));
  return { runId, head: line.length, at: (sequence) => line[sequence - 1], hasSummary: () => false };
}

/** The line that ends at `last`, newest first, back to the message after `after`. */
export function* lineBack(history: History, last: number, after = 0): Generator<Said> {
  for (let said = history.at(last); said && said.sequence > after; said = history.at(said.parentSequence)) yield said;
}

/** The question, which may be several messages, and whatever a failed run has added to it. A model always sees it. */
export function currentTurn(history: History): Said[] {
  const turn: Said[] = [];
  for (const said of lineBack(history, history.head)) {
    const hasQuestion = turn.at(-1)?.message.role === 'user';
    if (hasQuestion && (said.runId !== history.runId || said.message.role !== 'user')) break;
    turn.push(said);
  }
  return turn.reverse();
}

/** The last message before the current turn. */
export const earlierHead = (current: readonly Said[]): number => current[0]?.parentSequence ?? 0;

/** Newest first, each in its own order. A turn begins with a user message, so it holds every call with its result. */
export function* turnsBack(history: History, last: number, after = 0): Generator<Said[]> {
  let turn: Said[] = [];
  for (const said of lineBack(history, last, after)) {
    turn.push(said);
    if (said.message.role !== 'user') continue;
    yield turn.reverse();
    turn = [];
  }
  if (turn.length > 0) yield turn.reverse();
}

export const messagesIn = (line: readonly Said[]): Message[] => line.map(({ message }) => message);
