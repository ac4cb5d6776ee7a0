import type { NewEvent } from '../../../aggregates/stored-event.ts';
import type { AppendResult } from '../../../commands/ports.ts';
import { spill } from './chunks.ts';
import { encode, encodeName } from './encoding.ts';
import { sweepAfterLosing } from './erase.ts';
import {
  appendBytes,
  CHUNK_STREAM_PREFIX,
  MAX_APPEND_BYTES,
  MAX_STREAM_NAME_BYTES,
  mostBytes,
  type NewRecord,
  type RecordAppend,
  type RecordStore,
  sizeOfAll,
} from './records.ts';

type Place = {
  stream: string;
  expectedVersion: number;
  startsAt?: number;
  placed?(position: number, records: readonly NewRecord[]): void;
};
type Append = RecordAppend & { expectedVersion: number };

export async function appendEvents(
  store: RecordStore,
  { stream, expectedVersion, startsAt, placed }: Place,
  events: readonly NewEvent[],
): Promise<AppendResult> {
  if (stream.startsWith(CHUNK_STREAM_PREFIX)) {
    throw new TypeError(`Cannot append to ${stream}: names that start with ${CHUNK_STREAM_PREFIX} are reserved.`);
  }
  if (!Number.isSafeInteger(expectedVersion) || expectedVersion < 0) {
    throw new TypeError(`Cannot append to ${stream}: the expected version ${expectedVersion} is not a whole number.`);
  }
  const records = events.map(encode);
  const append: Append = {
    stream: encodeName(stream),
    expectedVersion,
    startsAt,
    records,
    placed: (position) => placed?.(position, records),
  };
  if (Buffer.byteLength(append.stream) > MAX_STREAM_NAME_BYTES) {
    throw new RangeError(
      `Cannot append to a stream whose name has over ${MAX_STREAM_NAME_BYTES} bytes. Use a shorter id.`,
    );
  }
  if (!(await write(store, append)) && !(await wasWrittenBefore(store, append))) return { ok: false, conflict: true };
  return { ok: true, size: sizeOfAll(records) };
}

async function write(store: RecordStore, append: Append): Promise<boolean> {
  const fits = mostBytes(append) <= MAX_APPEND_BYTES || appendBytes(append) <= MAX_APPEND_BYTES;
  if (fits) return (await store.append(append)) !== 'conflict';
  // A repeat, or a writer that is already behind, must not leave chunks.
  if ((await store.read(append.stream, append.expectedVersion, 1)).length === 0) {
    const records = await spill(store, append);
    if ((await store.append({ ...append, records })) !== 'conflict') return true;
  }
  await sweepAfterLosing(store, append.stream);
  return false;
}

async function wasWrittenBefore(store: RecordStore, { stream, expectedVersion, records }: Append): Promise<boolean> {
  if (records.length === 0) return false;
  const stored = await store.read(stream, expectedVersion, records.length);
  return records.every(
    ({ id }, index) => stored[index]?.id === id && stored[index].version === expectedVersion + index + 1,
  );
}
