import { randomUUID } from 'node:crypto';
import {
  appendBytes,
  CHUNK_STREAM_PREFIX,
  MAX_APPEND_BYTES,
  type NewRecord,
  type RecordStore,
  type StoredRecord,
} from './records.ts';

/** In UTF-16 units. Each takes three bytes at most, so a chunk always fits in an append. */
const CHUNK_LENGTH = 256 * 1024;
/** Starts a list of versions in the chunk stream, which stands for a text. No JSON starts with it. */
const REFERENCE = '@';
const REFERENCE_BYTES_PER_CHUNK = `,${Number.MAX_SAFE_INTEGER}`.length;

type Append = { stream: string; expectedVersion: number; records: readonly NewRecord[] };

type Spill = { record: NewRecord; field: 'facts' | 'content'; pieces: string[]; savedBytes: number };

/**
 * Moves the largest texts to the stream's chunk stream until the rest fits in one append. The chunks are on disk before
 * anything refers to them. If the append then fails they stay, unread, until their stream is erased.
 */
export async function spill(store: RecordStore, append: Append): Promise<NewRecord[]> {
  const copies = append.records.map((record) => ({ ...record }));
  // In the order of their events, because both are erased from the front.
  const spills = chooseSpills(append.stream, copies).sort(
    (a, b) => copies.indexOf(a.record) - copies.indexOf(b.record),
  );
  await Promise.all(
    spills.map(async ({ record, field, pieces }) => {
      const versions = await Promise.all(pieces.map((piece) => writeChunk(store, append, record, piece)));
      record[field] = REFERENCE + versions.join(',');
    }),
  );
  return copies;
}

export const hasChunks = ({ facts, content }: NewRecord): boolean =>
  facts.startsWith(REFERENCE) || (content?.startsWith(REFERENCE) ?? false);

/** The versions in the chunk stream that the record refers to. */
export const chunksOf = ({ facts, content }: NewRecord): number[] => [facts, content ?? ''].flatMap(versionsIn);

/** The version that the append which wrote the chunk expected of its stream. */
export const expectedBy = (chunk: NewRecord): number => JSON.parse(chunk.facts).expectedVersion ?? 0;

const versionsIn = (text: string): number[] =>
  text.startsWith(REFERENCE) ? text.slice(REFERENCE.length).split(',').map(Number) : [];

export class MissingChunk extends Error {
  /** The position of the event that lacks it. */
  readonly event: string;

  constructor(owner: StoredRecord, version: number) {
    super(
      `Cannot read event ${owner.version} of ${owner.stream}: chunk ${version} is missing. Restore it from a backup.`,
    );
    this.event = owner.position;
  }
}

/** Gives the record as it was before `spill`. */
export async function gather(store: RecordStore, record: StoredRecord): Promise<StoredRecord> {
  const facts = await readText(store, record, record.facts);
  const content = record.content === null ? null : await readText(store, record, record.content);
  return { ...record, facts, content };
}

function chooseSpills(stream: string, records: readonly NewRecord[]): Spill[] {
  const candidates = records
    .flatMap((record) => [planSpill(record, 'facts'), planSpill(record, 'content')])
    .sort((a, b) => b.savedBytes - a.savedBytes);
  let excessBytes = appendBytes({ stream, records }) - MAX_APPEND_BYTES;
  const chosen: Spill[] = [];
  for (const candidate of candidates) {
    chosen.push(candidate);
    excessBytes -= candidate.savedBytes;
    if (excessBytes <= 0) return chosen;
  }
  throw new RangeError(
    `Cannot append ${records.length} events at once: their ids alone exceed ${MAX_APPEND_BYTES} bytes. Append fewer.`,
  );
}

function planSpill(record: NewRecord, field: Spill['field']): Spill {
  const text = record[field] ?? '';
  const pieces = split(text);
  return { record, field, pieces, savedBytes: Buffer.byteLength(text) - pieces.length * REFERENCE_BYTES_PER_CHUNK };
}

function split(text: string): string[] {
  const pieces: string[] = [];
  for (let start = 0; start < text.length; ) {
    let end = start + CHUNK_LENGTH;
    // Half of a surrogate pair would not survive as UTF-8.
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end -= 1;
    pieces.push(text.slice(start, end));
    start = end;
  }
  return pieces;
}

function writeChunk(
  store: RecordStore,
  { stream, expectedVersion }: Append,
  owner: NewRecord,
  piece: string,
): Promise<unknown> {
  const chunk: NewRecord = {
    ...owner,
    id: randomUUID(),
    type: 'Chunk',
    causationId: owner.id,
    size: piece.length,
    facts: JSON.stringify({ expectedVersion }),
    content: piece,
  };
  // Rival writers may interleave their chunks, because each refers to its own by version.
  return store.append({ stream: CHUNK_STREAM_PREFIX + stream, expectedVersion: 'any', records: [chunk] });
}

async function readText(store: RecordStore, owner: StoredRecord, text: string): Promise<string> {
  if (!text.startsWith(REFERENCE)) return text;
  const pieces: string[] = [];
  for (const version of versionsIn(text)) {
    const [chunk] = await store.read(CHUNK_STREAM_PREFIX + owner.stream, version - 1, 1);
    if (chunk?.version !== version || chunk.causationId !== owner.id || chunk.content === null) {
      throw new MissingChunk(owner, version);
    }
    pieces.push(chunk.content);
  }
  return pieces.join('');
}
