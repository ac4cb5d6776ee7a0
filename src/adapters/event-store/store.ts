import { setMaxListeners } from 'node:events';
import type { NewEvent, Position, StoredEvent } from '../../../aggregates/stored-event.ts';
import { type AppendResult, type EventStore, StoreUnavailable } from '../../../commands/ports.ts';
import type { EventLog } from '../../../projections/ports.ts';
import { appendEvents } from './append.ts';
import { decodeTip } from './encoding.ts';
import { eraseEvents } from './erase.ts';
import { existingOf, MAX_PAGE_SIZE, readLast, readLog, readStream } from './read.ts';
import { type RecordStore, sizeOfAll } from './records.ts';
import { follow, type PageSource } from './subscription.ts';
import { Tail } from './tail.ts';

export type Store = EventStore &
  EventLog & {
    /**
     * As `append`, for a log with erased events: the first event gets `firstVersion`. It is a conflict only if the stream
     * has already reached that version, with other events.
     */
    restore(stream: string, firstVersion: number, events: readonly NewEvent[]): Promise<AppendResult>;
    /** Ends the subscriptions, lets the calls under way finish, and refuses later ones. */
    close(): Promise<void>;
  };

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
    whileOpen(() => readLog(records, after, limit));

  const tail = new Tail();
  function pagesOf(limit: number): PageSource {
    let stirsAtEnd: number | undefined;
    async function readPage(after: Position | null): Promise<StoredEvent[]> {
      const [own, stirs] = [tail.after(after, limit), records.stirs?.()];
      if (own) return own;
      // It has all of this process's commits, and nothing has been heard of another's since it last reached the end.
      if (stirs !== undefined && stirs === stirsAtEnd && tail.endsBy(after)) return [];
      const page = await readAll(after, limit);
      const isShort = page.length < limit && sizeOfAll(page) < MAX_PAGE_SIZE / 2;
      stirsAtEnd = isShort ? stirs : undefined;
      return page;
    }
    return { readPage, watch: (listener) => records.watch(listener) };
  }

  return {
    append: (stream, expectedVersion, events) =>
      whileOpen(() =>
        appendEvents(
          records,
          {
            stream,
            expectedVersion,
            placed: (position, made) => tail.add(stream, expectedVersion, events, made, position),
          },
          events,
        ),
      ),
    restore: (stream, startsAt, events) =>
      whileOpen(() => appendEvents(records, { stream, expectedVersion: startsAt - 1, startsAt }, events)),
    eraseBefore: (stream, version) =>
      whileOpen(() => eraseEvents(records, stream, version).finally(() => tail.clear())),
    read: (stream, afterVersion, limit) => whileOpen(() => readStream(records, stream, afterVersion, limit)),
    readAll,
    readTips: (after, limit) => whileOpen(async () => (await records.readTips(after, limit)).map(decodeTip)),
    existing: (streams) => whileOpen(() => existingOf(records, streams)),
    head: () => whileOpen(() => records.head()),
    last: () => whileOpen(() => readLast(records)),
    subscribe: (after, signal, limit = SUBSCRIPTION_PAGE_EVENTS) =>
      follow(pagesOf(limit), after, [signal, closing.signal]),
    close() {
      closing.abort();
      closed ??= Promise.allSettled(underWay).then(() => records.close());
      return closed;
    },
  };
}
