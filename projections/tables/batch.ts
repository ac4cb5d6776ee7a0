import { idInStream } from '../../aggregates/identifiers.ts';
import type { StoredEvent } from '../../aggregates/stored-event.ts';
import type { EventLog } from '../ports.ts';
import { agentFold } from './agents.ts';
import type { Column, Table } from './columns.ts';
import type { Dialect, StoredRow } from './database.ts';
import { delegationFold } from './delegations.ts';
import { charactersIn, type EncodedRow, encodeRow, encodeValue } from './encoding.ts';
import { runFold } from './run-fold.ts';
import type { RowRemover, RowSink, StreamFold } from './stream-fold.ts';
import { threadFold } from './thread-fold.ts';
import { UnappliableEvent } from './unappliable.ts';
import { userFold } from './users.ts';
import type { Writes } from './writes.ts';

/** A small event can rewrite a large row, so a page of the log does not bound its rows. One event may exceed this. */
const MAX_BATCH_CHARACTERS = 16 * 1024 * 1024;

/** The rows that the events have changed. */
export type Batch = { writes: Writes; events: readonly StoredEvent[] };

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

function add<Row>(rows: Map<Table, Row[]>, table: Table, row: Row): void {
  const earlier = rows.get(table);
  if (earlier) earlier.push(row);
  else rows.set(table, [row]);
}

/** Gives a function that makes batches of a page of the log. It holds the caches: to drop them, make another. */
export function batcher(log: EventLog, dialect: Dialect): (page: readonly StoredEvent[]) => AsyncGenerator<Batch> {
  const folds = [
    ['run', runFold(log)],
    ['thread', threadFold(log)],
    ['delegation', delegationFold(log)],
    ['user', userFold(log)],
    ['agent', agentFold(log)],
  ] as const;
  const foldOf = (stream: string): StreamFold | undefined =>
    folds.find(([kind]) => idInStream(kind, stream) !== undefined)?.[1];

  /** Undefined if the events must be taken in smaller batches. */
  async function writesOf(events: readonly StoredEvent[]): Promise<Writes | undefined> {
    const writes = { removals: new Map<Table, StoredRow[]>(), puts: new Map<Table, EncodedRow[]>() };
    let characters = 0;
    const put: RowSink = (table, row) => {
      const stored = encodeRow(dialect, table, row);
      add(writes.puts, table, stored);
      characters += charactersIn(stored);
    };
    const remove: RowRemover = (table, match) => {
      const values = Object.entries(match).map(([name, value]) => [
        name,
        encodeValue(dialect, table.columns[name] as Column, value),
      ]);
      add(writes.removals, table, Object.fromEntries(values));
    };
    try {
      for (const [stream, ofStream] of byStream(events)) {
        if (characters > MAX_BATCH_CHARACTERS) return undefined;
        await foldOf(stream)?.(ofStream, put, remove);
      }
      return writes;
    } catch (error) {
      // Halving finds the very event, and lets all before it reach the tables.
      if (error instanceof UnappliableEvent && events.length > 1) return undefined;
      throw error;
    }
  }

  return async function* batchesOf(events): AsyncGenerator<Batch> {
    if (events.length === 0) return;
    const writes = await writesOf(events);
    if (writes) return yield { writes, events };
    const half = Math.ceil(events.length / 2);
    yield* batchesOf(events.slice(0, half));
    yield* batchesOf(events.slice(half));
  };
}
