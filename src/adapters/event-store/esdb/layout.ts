import { createHash } from 'node:crypto';
import { CHUNK_STREAM_PREFIX, type NewRecord, type StoredRecord } from '../records.ts';
import type { ProposedEvent, RecordedEvent } from './messages.ts';

/** What refold's streams are called on the server. A prefix has no colon, so none starts another's names. */
export type Names = {
  /** Starts the names of the streams that make up the log, and of no others. */
  log: string;
  format: string;
  erasures: string;
  of(stream: string): string;
};

type Envelope = Pick<StoredRecord, 'version' | 'atMs' | 'schemaVersion' | 'size'> & { lengths: (number | null)[] };

/** With the envelope, it stays within what `appendBytes` allows for each record. */
const TYPE_LENGTH = 32;

export function namesUnder(prefix: string): Names {
  const log = `${prefix}:log:`;
  return {
    log,
    format: `${prefix}:format`,
    erasures: `${prefix}:erasures`,
    // ASCII, because the server matches a prefix by the rules of a language, where an accent joins the sign before it.
    of: (stream) => (stream.startsWith(CHUNK_STREAM_PREFIX) ? `${prefix}:` : log) + encodeURIComponent(stream),
  };
}

/** The texts stand end to end, and the metadata has their lengths. As JSON they could grow past the append limit. */
export function toEvent(stream: string, version: number, record: NewRecord): ProposedEvent {
  const { id, type, correlationId, causationId, facts, content, atMs, schemaVersion, size } = record;
  const texts = [id, type, correlationId, causationId, facts, content];
  const envelope: Envelope = { version, atMs, schemaVersion, size, lengths: texts.map((text) => text?.length ?? null) };
  return {
    id: uuidOf([stream, version, id]),
    type: `refold.${encodeURIComponent(type).slice(0, TYPE_LENGTH)}`,
    isJson: false,
    data: Buffer.from(texts.join('')),
    metadata: Buffer.from(JSON.stringify(envelope)),
  };
}

export const envelopeOf = (event: RecordedEvent): Envelope => JSON.parse(event.metadata.toString());

export function toRecord(stream: string, event: RecordedEvent): StoredRecord {
  const { lengths, ...numbers } = envelopeOf(event);
  let end = 0;
  const all = event.data.toString();
  const [id, type, correlationId, causationId, facts, content] = lengths.map((length) => {
    if (length === null) return null;
    end += length;
    return all.slice(end - length, end);
  }) as [string, string, string, string | null, string, string | null];
  return { ...numbers, stream, position: event.position, id, type, correlationId, causationId, facts, content };
}

/** A UUID of version 8. The same append sent again has the same ids, which is how the server knows it. */
function uuidOf(parts: readonly unknown[]): string {
  const hex = createHash('sha256').update(JSON.stringify(parts)).digest('hex');
  return hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');
}
