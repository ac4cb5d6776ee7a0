import type { Position, StoredEvent } from '../../../aggregates/stored-event.ts';
import { gather, hasChunks, MissingChunk } from './chunks.ts';
import { decode, encodeName } from './encoding.ts';
import { CHUNK_STREAM_PREFIX, type RecordStore, type StoredRecord } from './records.ts';

/** Bounds the sum of the events' sizes in a page of the whole log. A larger event is a page by itself. */
export const MAX_PAGE_SIZE = 4 * 1024 * 1024;

export const readStream = async (
  store: RecordStore,
  stream: string,
  afterVersion: number,
  limit?: number,
): Promise<StoredEvent[]> =>
  stream.startsWith(CHUNK_STREAM_PREFIX)
    ? []
    : readEvents(store, () => store.read(encodeName(stream), afterVersion, limit));

export const readLog = (store: RecordStore, after: Position | null, limit: number): Promise<StoredEvent[]> =>
  readEvents(store, () => store.readAll(after, limit, MAX_PAGE_SIZE));

export async function existingOf(store: RecordStore, streams: readonly string[]): Promise<string[]> {
  const names = streams.map(encodeName);
  const found = new Set(await store.existing?.(names));
  if (!store.existing) for (const name of names) if ((await store.read(name, 0, 1)).length > 0) found.add(name);
  return streams.filter((_stream, index) => found.has(names[index] ?? ''));
}

export async function readLast(store: RecordStore): Promise<StoredEvent | undefined> {
  const [event] = await readEvents(store, () => store.last().then((record) => (record ? [record] : [])));
  return event;
}

/** Reads the page again if one of its events is erased before its chunks have been fetched. */
async function readEvents(store: RecordStore, readPage: () => Promise<StoredRecord[]>): Promise<StoredEvent[]> {
  for (let missing: MissingChunk | undefined; ; ) {
    try {
      const events: StoredEvent[] = [];
      for (const record of await readPage())
        events.push(decode(hasChunks(record) ? await gather(store, record) : record));
      return events;
    } catch (error) {
      // Events are erased before their chunks, so one that is still there the second time is damaged.
      if (!(error instanceof MissingChunk) || error.event === missing?.event) throw error;
      missing = error;
    }
  }
}
