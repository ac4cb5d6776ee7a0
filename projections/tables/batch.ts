import { idInStream } from '../../aggregates/identifiers.ts';
import type { StoredEvent } from '../../aggregates/stored-event.ts';
import type { EventLog } from '../ports.ts';
import type { Writes } from './checkpoint.ts';
import type { Table } from './columns.ts';
import type { Dialect, StoredRow } from './database.ts';
import { encodeRow } from './encoding.ts';
import { runFold } from './run-fold.ts';
import type { RowSink, StreamFold } from './stream-fold.ts';
import { threadFold } from './thread-fold.ts';
import { UnappliableEvent } from './unappliable.ts';

/** A small event can rewrite a large row, so a page of the log does not bound its rows. One event may exceed this. */
const MAX_BATCH_CHARACTERS = 16 * 1024 * 1024;

/** The rows that the events up to `last` have changed. */
export type Batch = { writes: Writes; last: StoredEvent };

type Events = [StoredEvent, ...StoredEvent[]];

function byStream(events: readonly StoredEvent[]): Map<string, Events> {
  const streams = new Map<string, Events>();
  for (const event of events) {
    const earlier = streams.get(event.stream);
    if (earlier) earlier.push(event);
    else streams.set(event.stream, [event]);
  }
  return streams;
}

const charactersIn = (row: StoredRow): number =>
  Object.values(row).reduce((sum: number, value) => sum + (typeof value === 'string' ? value.length : 0), 0);

/** Gives a function that makes batches of a page of the log. It holds the caches: to drop them, make another. */
export function batcher(log: EventLog, dialect: Dialect): (page: readonly StoredEvent[]) => AsyncGenerator<Batch> {
  const folds = [
    ['run', runFold(log)],
    ['thread', threadFold(log)],
  ] as const;
  const foldOf = (stream: string): StreamFold | undefined =>
    folds.find(([kind]) => idInStream(kind, stream) !== undefined)?.[1];

  /** Undefined if the events must be taken in smaller batches. */
  async function writesOf(events: readonly StoredEvent[]): Promise<Writes | undefined> {
    const writes = new Map<Table, StoredRow[]>();
    let characters = 0;
    const put: RowSink = (table, row) => {
      const stored = encodeRow(dialect, table, row);
      const rows = writes.get(table) ?? [];
      rows.push(stored);
      writes.set(table, rows);
      characters += charactersIn(stored);
    };
    try {
      for (const [stream, ofStream] of byStream(events)) {
        if (characters > MAX_BATCH_CHARACTERS) return undefined;
        await foldOf(stream)?.(ofStream, put, () => {});
      }
      return writes;
    } catch (error) {
      // Halving finds the very event, and lets all before it reach the tables.
      if (error instanceof UnappliableEvent && events.length > 1) return undefined;
      throw error;
    }
  }

  return async function* batchesOf(events): AsyncGenerator<Batch> {
    const last = events.at(-1);
    if (!last) return;
    const writes = await writesOf(events);
    if (writes) return yield { writes, last };
    const half = Math.ceil(events.length / 2);
    yield* batchesOf(events.slice(0, half));
    yield* batchesOf(events.slice(half));
  };
}
