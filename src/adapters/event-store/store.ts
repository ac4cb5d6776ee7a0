import { setMaxListeners } from 'node:events';
import type { Position, StoredEvent } from '../../../aggregates/stored-event.ts';
import { type EventStore, StoreUnavailable } from '../../../commands/ports.ts';
import type { EventLog } from '../../../projections/ports.ts';
import { appendEvents } from './append.ts';
import { gather, hasChunks } from './chunks.ts';
import { decode, encodeName } from './encoding.ts';
import { CHUNK_STREAM_PREFIX, type RecordStore, type StoredRecord } from './records.ts';
import { follow, type PageSource } from './subscription.ts';

/** `close` ends the subscriptions, lets the calls under way finish, and refuses later ones. */
export type Store = EventStore & EventLog & { close(): Promise<void> };

/** Bounds the sum of the events' sizes in a page of the whole log. A larger event is a page by itself. */
export const MAX_PAGE_SIZE = 4 * 1024 * 1024;
const SUBSCRIPTION_PAGE_EVENTS = 1000;

/** Makes an event store of any database's records. */
export function storeOn(records: RecordStore): Store {
  const underWay = new Set<Promise<unknown>>();
  const closing = new AbortController();
  // Every waiting subscription listens to it.
  setMaxListeners(0, closing.signal);
  let closed: Promise<void> | undefined;

  async function whileOpen<Value>(work: () => Promise<Value>): Promise<Value> {
    if (closing.signal.aborted) throw new StoreUnavailable('The event store is closed. Try again after a restart.');
    const result = work();
    underWay.add(result);
    try {
      return await result;
    } finally {
      underWay.delete(result);
    }
  }

  const readAll = (after: Position | null, limit: number): Promise<StoredEvent[]> =>
    whileOpen(async () => toEvents(records, await records.readAll(after, limit, MAX_PAGE_SIZE)));

  const pages: PageSource = {
    readPage: (after) => readAll(after, SUBSCRIPTION_PAGE_EVENTS),
    watch: (listener) => records.watch(listener),
  };

  return {
    append: (stream, expectedVersion, events) =>
      whileOpen(() => appendEvents(records, stream, expectedVersion, events)),
    read: (stream, afterVersion, limit) =>
      whileOpen(async () => {
        if (stream.startsWith(CHUNK_STREAM_PREFIX)) return [];
        return toEvents(records, await records.read(encodeName(stream), afterVersion, limit));
      }),
    readAll,
    head: () => whileOpen(() => records.head()),
    subscribe: (after, signal) => follow(pages, after, [signal, closing.signal]),
    close() {
      closing.abort();
      closed ??= Promise.allSettled(underWay).then(() => records.close());
      return closed;
    },
  };
}

async function toEvents(records: RecordStore, page: readonly StoredRecord[]): Promise<StoredEvent[]> {
  const events: StoredEvent[] = [];
  for (const record of page) events.push(decode(hasChunks(record) ? await gather(records, record) : record));
  return events;
}
