import { randomUUID } from 'node:crypto';
import { chunksOf, expectedBy } from './chunks.ts';
import { encodeName } from './encoding.ts';
import { CHUNK_STREAM_PREFIX, type RecordStore, type StoredRecord } from './records.ts';

const CHUNKS_PER_READ = 16;

/** The events go first, so that a reader who misses a chunk can tell an erasure from damage. */
export async function eraseEvents(store: RecordStore, name: string, version: number): Promise<void> {
  const stream = encodeName(name);
  const isValid = Number.isSafeInteger(version) && version > 0 && !stream.startsWith(CHUNK_STREAM_PREFIX);
  // A stream with nothing left would forget its version, and could be written again from the start.
  if (!isValid || (await store.read(stream, version - 1, 1)).length === 0) {
    throw new RangeError(`Cannot erase ${name} before version ${version}: it has no such event. Append one first.`);
  }
  await store.eraseBefore(stream, version);
  await sweepChunks(store, stream);
}

/** A writer that lost to an erasure may have written its chunks after the erasure looked for them. */
export async function sweepAfterLosing(store: RecordStore, stream: string): Promise<void> {
  const [first] = await store.read(stream, 0, 1);
  if (first && first.version > 1) await sweepChunks(store, stream);
}

/** Deletes the stream's chunks, up to the first that an event refers to or that an append under way still could. */
async function sweepChunks(store: RecordStore, stream: string): Promise<void> {
  const chunkStream = CHUNK_STREAM_PREFIX + stream;
  const kept = await store.read(stream, 0);
  const referredTo = new Set(kept.flatMap(chunksOf));
  const version = kept.at(-1)?.version ?? 0;
  const isNeeded = (chunk: StoredRecord): boolean => referredTo.has(chunk.version) || expectedBy(chunk) >= version;
  for (let last: StoredRecord | undefined; ; ) {
    const page = await store.read(chunkStream, last?.version ?? 0, CHUNKS_PER_READ);
    const needed = page.find(isNeeded);
    if (needed) return store.eraseBefore(chunkStream, needed.version);
    if (page.length > 0) last = page.at(-1);
    else if (!last) return;
    else if (last.content === null) return store.eraseBefore(chunkStream, last.version);
    else await appendBlank(store, last);
  }
}

/** A chunk with no text stays behind, to hold the chunk stream's version. */
function appendBlank(
  store: RecordStore,
  { stream, version, type, atMs, schemaVersion }: StoredRecord,
): Promise<unknown> {
  const envelope = { id: randomUUID(), type, atMs, schemaVersion, correlationId: '', causationId: null };
  return store.append({
    stream,
    expectedVersion: version,
    records: [{ ...envelope, size: 0, facts: '{}', content: null }],
  });
}
