import { isDeepStrictEqual } from 'node:util';
import type { Message } from '../../aggregates/message.ts';
import type { Recollection } from '../../aggregates/run/events.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { memoized } from '../../projections/memoized.ts';
import { packChoice, wholeExchanges } from '../../projections/memory/choice.ts';
import { currentTurn, earlierHead, type History, lineBack, messagesIn } from '../../projections/memory/history.ts';
import { wordsOf } from '../../projections/memory/quoting.ts';
import { type MessageView, messageView } from '../../projections/views.ts';
import type { MemoryFunction } from '../authoring/memory.ts';
import { runContextOf } from './user-code.ts';

const MAX_NOTE_BYTES = 64 * 1024;

const views = new WeakMap<Message, MessageView>();

function frozen<Value>(value: Value): Value {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

/** One copy serves every turn, so it is frozen. */
const viewOf = (message: Message): MessageView =>
  memoized(views, message, () => frozen(structuredClone(messageView(message))));

/** Asks the user's memory function, and gives its choice as it is recorded, or why that cannot be used. */
export async function askOwnMemory(
  choose: MemoryFunction,
  run: Run,
  history: History,
): Promise<{ memory: Recollection; notes?: string[] } | { why: string }> {
  const current = currentTurn(history);
  const line = [...lineBack(history, earlierHead(current))].reverse();
  const asked = messagesIn(current).filter(({ role }) => role === 'user');
  const question = asked.map(wordsOf).join('\n');
  const answer: unknown = await choose(messagesIn(line).map(viewOf), { ...runContextOf(run), question });
  if (!Array.isArray(answer)) return { why: 'The memory function must give a list of messages and notes.' };

  const notes = answer.filter((item) => typeof item === 'string');
  if (Buffer.byteLength(JSON.stringify(notes)) > MAX_NOTE_BYTES) {
    return { why: `The memory function gave more than ${MAX_NOTE_BYTES} bytes of notes. Give messages, or less text.` };
  }
  const offered = new Map(line.map(({ message }) => [message.id, viewOf(message)]));
  const picked = answer.filter((item) => typeof item !== 'string');
  // To show the original of a message that the function has redacted would be worse than to fail.
  if (picked.some((item) => !offered.has(item?.id) || !isDeepStrictEqual(item, offered.get(item.id)))) {
    return {
      why: 'The memory function gave a message that is changed or not of this thread. Give new text as a string.',
    };
  }
  const ids = new Set(picked.map(({ id }) => id));
  const chosen = wholeExchanges(line, ({ message }) => ids.has(message.id));
  return { memory: { chosen: packChoice(chosen.map(({ sequence }) => sequence)) }, ...(notes.length > 0 && { notes }) };
}
