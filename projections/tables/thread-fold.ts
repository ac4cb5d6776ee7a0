import { LRUCache } from 'lru-cache';
import { type StoredEvent, unknownEvent, upcast } from '../../aggregates/stored-event.ts';
import type { ThreadEvent } from '../../aggregates/thread/events.ts';
import { entriesAdded } from '../../aggregates/thread/state.ts';
import type { EventLog } from '../ports.ts';
import { messages, threads } from './schema.ts';
import type { RowSink, StreamFold } from './stream-fold.ts';
import { messageRow, type Opening, type TurnEvent, threadRow } from './thread-rows.ts';
import { applying } from './unappliable.ts';

const CACHED_OPENINGS = 10_000;

function asOpening(stored: StoredEvent | undefined): Opening {
  const event = stored && upcast<ThreadEvent>(stored);
  if (event?.type !== 'ThreadOpened') throw new Error('the stream does not begin with ThreadOpened.');
  return event;
}

function addsMessages(event: ThreadEvent): event is TurnEvent {
  switch (event.type) {
    case 'TurnGranted':
    case 'TurnEnded':
      return true;
    case 'ThreadOpened':
    case 'TurnQueued':
    case 'TurnWithdrawn':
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

export function threadFold(log: EventLog): StreamFold {
  const openings = new LRUCache<string, StoredEvent>({ max: CACHED_OPENINGS });
  return async (events, put) => {
    const [first] = events;
    const { stream } = first;
    const opening = first.version === 1 ? first : (openings.get(stream) ?? (await log.read(stream, 0, 1))[0]);
    applying(first, () => putTouchedRows(asOpening(opening), events.map(upcast<ThreadEvent>), put));
    openings.set(stream, opening);
  };
}
