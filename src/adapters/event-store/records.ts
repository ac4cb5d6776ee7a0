import type { Position } from '../../../aggregates/stored-event.ts';
import { MAX_BYTES_PER_UNIT } from '../../../aggregates/text.ts';
import type { Tip } from '../../../projections/ports.ts';

/** EventStoreDB's limit, kept on every database so that a log can move between them. */
export const MAX_APPEND_BYTES = 1024 * 1024;
/** Allows for a record's numbers and for whatever framing a database puts around it. */
const RECORD_OVERHEAD_BYTES = 256;

/** Every database can index a name of this length, with the chunk prefix before it. */
export const MAX_STREAM_NAME_BYTES = 2000;

/** Starts the name of the stream that holds another stream's large content. */
export const CHUNK_STREAM_PREFIX = 'chunks-';

/** Where positions are numbers they are padded to this, because they are compared as strings. */
export const POSITION_DIGITS = 16;

export const positionAt = (count: number): Position => String(count).padStart(POSITION_DIGITS, '0');

export const sizeOfAll = (events: readonly { size: number }[]): number =>
  events.reduce((sum, { size }) => sum + size, 0);

/** An event, or a chunk of one, as a database holds it. No text has a NUL or a lone surrogate. */
export type NewRecord = {
  id: string;
  type: string;
  atMs: number;
  schemaVersion: number;
  correlationId: string;
  causationId: string | null;
  /** The length of the whole event's JSON, wherever its parts are kept. */
  size: number;
  facts: string;
  content: string | null;
};

export type StoredRecord = NewRecord & { stream: string; version: number; position: Position };

export type RecordAppend = {
  stream: string;
  expectedVersion: number | 'any';
  /**
   * The version of the first record, when a log is restored. `expectedVersion` is then `startsAt - 1`, and the stream
   * may stand there or anywhere lower, or be empty. The versions in between are skipped.
   */
  startsAt?: number;
  records: readonly NewRecord[];
  /** A database whose positions count up by one says where the first record went, before it tells any watcher. */
  placed?(position: number): void;
};

/** The stream's version after the append. */
export type AppendOutcome = number | 'conflict';

/** All that a database has to provide. When it fails, it rejects with StoreUnavailable. */
export interface RecordStore {
  /** Adds all the records or none, and resolves once they are on disk. */
  append(append: RecordAppend): Promise<AppendOutcome>;
  read(stream: string, afterVersion: number, limit?: number): Promise<StoredRecord[]>;
  /** Leaves out chunk streams. The records' sizes add up to `maxSize` at most, unless there is only one. */
  readAll(after: Position | null, limit: number, maxSize: number): Promise<StoredRecord[]>;
  /** The last record of each stream in a page of `readAll`, in order. Their sizes need not bound the page. */
  readTips(after: Position | null, limit: number): Promise<Tip[]>;
  /** Leaves out chunk streams. */
  head(): Promise<Position | null>;
  /** The record at the head. */
  last(): Promise<StoredRecord | undefined>;
  /**
   * Deletes the records of this one stream before `version`, so that no read gives them again. The caller has seen a
   * record at or after `version`, and asks separately for the chunk stream. It may be asked again, and for less.
   */
  eraseBefore(stream: string, version: number): Promise<void>;
  /** Calls back after a commit by any process, and perhaps without one. Gives a function that stops watching. */
  watch(listener: () => void): () => void;
  /** Rises whenever another process may have committed. It is for a database in which finding nothing new is costly. */
  stirs?(): number;
  /** Those of the streams that have records, for a database in which one question is cheaper than many. */
  existing?(streams: readonly string[]): Promise<string[]>;
  /** Called once, when nothing else is under way. */
  close(): Promise<void>;
}

/** The version that the append's records follow, in a stream that stands at `version`. */
export function versionToFollow({ expectedVersion, startsAt }: RecordAppend, version: number): AppendOutcome {
  if (startsAt !== undefined) return version < startsAt ? startsAt - 1 : 'conflict';
  return expectedVersion === 'any' || expectedVersion === version ? version : 'conflict';
}

export function appendBytes({ stream, records }: Pick<RecordAppend, 'stream' | 'records'>): number {
  let bytes = Buffer.byteLength(stream);
  for (const { id, type, correlationId, causationId, facts, content } of records) {
    bytes += RECORD_OVERHEAD_BYTES;
    for (const text of [id, type, correlationId, causationId, facts, content]) bytes += Buffer.byteLength(text ?? '');
  }
  return bytes;
}

/** Never less than `appendBytes`, and it reads no text. */
export function mostBytes({ stream, records }: RecordAppend): number {
  let units = stream.length;
  for (const { id, type, correlationId, causationId, facts, content } of records)
    units +=
      id.length +
      type.length +
      correlationId.length +
      facts.length +
      (causationId?.length ?? 0) +
      (content?.length ?? 0);
  return units * MAX_BYTES_PER_UNIT + records.length * RECORD_OVERHEAD_BYTES;
}
