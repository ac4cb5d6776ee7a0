import { LRUCache } from 'lru-cache';
import { type StoredEvent, unknownEvent, upcast } from '../../aggregates/stored-event.ts';
import { isMarker } from '../../aggregates/thread/erasure.ts';
import type { ThreadEvent } from '../../aggregates/thread/events.ts';
import { entriesAdded } from '../../aggregates/thread/state.ts';
import type { EventLog } from '../ports.ts';
import { hasMarker } from './erased-stream.ts';
import { messages, runs, threads } from './schema.ts';
import type { RowRemover, RowSink, StreamFold } from './stream-fold.ts';
import { erasedThreadRow, messageFactRow, messageRow, type Opening, type TurnEvent, threadRow } from './thread-rows.ts';
import { applying } from './unappliable.ts';

const CACHED_OPENINGS = 10_000;

type ErasureEvent = Extract<ThreadEvent, { remains: unknown }>;

const isErasure = (event: ThreadEvent): event is ErasureEvent => 'remains' in event;

function asOpening(stored: StoredEvent | undefined): Opening {
  const event = stored && upcast<ThreadEvent>(stored);
  if (event?.type !== 'ThreadOpened') throw new Error('the stream does not begin with ThreadOpened.');
  return event;
}

function addsMessages(event: ThreadEvent): event is TurnEvent {
  switch (event.type) {
    case 'TurnGranted':
    case 'TurnEnded':
    case 'OutcomeJoined':
      return true;
    case 'ThreadOpened':
    case 'TurnQueued':
    case 'TurnWithdrawn':
    case 'CallDeferred':
    case 'CallSettled':
    case 'SummaryRecorded':
    case 'ThreadErasureRequested':
    case 'ThreadErased':
    case 'ThreadPurged':
      return false;
    default:
      return unknownEvent(event);
  }
}

function putTouchedRows(opening: Opening, events: readonly ThreadEvent[], put: RowSink): void {
  const turns = events.filter(addsMessages);
  for (const entry of turns.flatMap(entriesAdded)) put(messages, messageRow(opening.threadId, opening.owner, entry));
  if (turns.length > 0 || events[0]?.type === 'ThreadOpened') put(threads, threadRow(opening, turns.at(-1)));
}

function putErasure(event: ErasureEvent, put: RowSink, remove: RowRemover): void {
  const row = erasedThreadRow(event.remains);
  const { thread_id, user_id, tenant } = row;
  remove(messages, { thread_id });
  // Its runs leave the lists at once. Each gets its row back, without text, from its own marker, which comes later.
  if (event.type === 'ThreadErasureRequested') remove(runs, { thread_id, user_id, tenant });
  put(threads, row);
  for (const [index, facts] of (event.remains.messages ?? []).entries())
    put(messages, messageFactRow(thread_id, event.remains.owner, index + 1, facts));
}

export function threadFold(log: EventLog): StreamFold {
  const openings = new LRUCache<string, StoredEvent>({ max: CACHED_OPENINGS });
  return async (stored, put, remove) => {
    const [first] = stored;
    const { stream } = first;
    const events = applying(first, () => stored.map(upcast<ThreadEvent>));
    const erasure = events.find(isErasure);
    if (erasure) return applying(first, () => putErasure(erasure, put, remove));
    if (events[0]?.type === 'ThreadPurged') return;
    const opening = first.version === 1 ? first : (openings.get(stream) ?? (await log.read(stream, 0, 1))[0]);
    if (opening?.version !== 1 && (await hasMarker(log, first, isMarker))) return;
    applying(first, () => putTouchedRows(asOpening(opening), events, put));
    openings.set(stream, opening);
  };
}
