import type { NewEvent, StoredEvent } from '../../../aggregates/stored-event.ts';
import type { Tip } from '../../../projections/ports.ts';
import { isoTime } from '../iso-time.ts';
import type { NewRecord, StoredRecord } from './records.ts';

/** Stands among the facts for a value that has a column of its own, so that the keys keep their order. */
const ELSEWHERE = 0;

/** JSON's escapes carry NUL and lone surrogates through a text column, and leave ordinary names as they are. */
export const encodeName = (name: string): string => (/^[\w-]*$/.test(name) ? name : JSON.stringify(name).slice(1, -1));

const decodeName = (text: string): string => (text.includes('\\') ? JSON.parse(`"${text}"`) : text);

/** The events of one append share their time. */
let lastTime = { at: isoTime(0), atMs: 0 };

function millisecondsOf({ type, at }: NewEvent['event']): number {
  if (at === lastTime.at) return lastTime.atMs;
  const atMs = Date.parse(at);
  if (Number.isNaN(atMs) || isoTime(atMs) !== at) {
    throw new TypeError(`Cannot store ${type}: its time ${at} is not as toISOString() writes it.`);
  }
  lastTime = { at, atMs };
  return atMs;
}

/** Throws for what a database would refuse or alter, before it can join a commit that others share. */
export function encode({ id, schemaVersion, correlationId, causationId, event }: NewEvent): NewRecord {
  const atMs = millisecondsOf(event);
  if (!Number.isSafeInteger(schemaVersion)) {
    throw new TypeError(`Cannot store ${event.type}: its schema version ${schemaVersion} is not an integer.`);
  }
  const type = encodeName(event.type);
  const content = event.content === undefined ? null : JSON.stringify(event.content);
  // The copy gains no key, which would make it ten times as slow.
  const bare: Record<string, unknown> = { ...event, type: ELSEWHERE, at: ELSEWHERE };
  if (content !== null) bare.content = ELSEWHERE;
  const facts = JSON.stringify(bare);
  // Each of the two texts gains its quotes, and all three lose their stand-in.
  const movedOut = type.length + 1 + event.at.length + 1 + (content === null ? 0 : content.length - 1);
  return {
    id: encodeName(id),
    type,
    atMs,
    schemaVersion,
    correlationId: encodeName(correlationId),
    causationId: causationId === null ? null : encodeName(causationId),
    size: facts.length + movedOut,
    facts,
    content,
  };
}

export function decode(record: StoredRecord): StoredEvent {
  const event: StoredEvent['event'] = JSON.parse(record.facts);
  event.type = decodeName(record.type);
  event.at = isoTime(record.atMs);
  if (record.content !== null) event.content = JSON.parse(record.content);
  return {
    id: decodeName(record.id),
    schemaVersion: record.schemaVersion,
    correlationId: decodeName(record.correlationId),
    causationId: record.causationId === null ? null : decodeName(record.causationId),
    event,
    stream: decodeName(record.stream),
    version: record.version,
    position: record.position,
    size: record.size,
  };
}

export const decodeTip = ({ position, stream, version, id, type, atMs }: Tip): Tip => ({
  position,
  stream: decodeName(stream),
  version,
  id: decodeName(id),
  type: decodeName(type),
  atMs,
});
