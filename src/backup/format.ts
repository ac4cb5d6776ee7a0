import { z } from 'zod';
import { SCHEMA_VERSION, type StoredEvent } from '../../aggregates/stored-event.ts';
import { CHUNK_STREAM_PREFIX } from '../adapters/event-store/records.ts';
import { SetupError } from '../setup-error.ts';

// An export is a header line, a line for each event in the log's order, and a closing line.

const FORMAT = 'refold-log';
const VERSION = 1;

/** Positions belong to one database, so they stay behind. */
export type ExportedEvent = Omit<StoredEvent, 'position' | 'size'>;

export const HEADER_START = `{"format":"${FORMAT}"`;
export const HEADER_LINE = `${HEADER_START},"version":${VERSION}}\n`;

export const eventLine = ({
  stream,
  version,
  id,
  schemaVersion,
  correlationId,
  causationId,
  event,
}: StoredEvent): string =>
  `${JSON.stringify({ stream, version, id, schemaVersion, correlationId, causationId, event })}\n`;

export const closingLine = (count: number): string => `${JSON.stringify({ end: FORMAT, count })}\n`;

/** `what` completes a sentence about the line, and never quotes it: it may hold a password hash. */
export const badLine = (number: number, what: string): SetupError =>
  new SetupError(`Line ${number} ${what}. Nothing was imported.`);

const Header = z.object({ format: z.literal(FORMAT), version: z.int().positive() });
const Closing = z.object({ end: z.literal(FORMAT), count: z.int().nonnegative() });

const text = z.string('must be text');
const word = text.min(1, 'must not be empty');
const fromOne = z.int('must be a whole number from 1').positive('must be a whole number from 1');

const Event = z.object(
  {
    stream: word.refine((name) => !name.startsWith(CHUNK_STREAM_PREFIX), `must not start with ${CHUNK_STREAM_PREFIX}`),
    version: fromOne,
    id: word,
    schemaVersion: fromOne,
    correlationId: text,
    causationId: text.nullable(),
    event: z.object(
      {
        type: word,
        at: text.refine((at) => new Date(at).toJSON() === at, 'must be a time such as 2030-01-31T12:00:00.000Z'),
      },
      'must be an object',
    ),
  },
  'must be an object',
);

export function checkHeader(number: number, json: unknown): void {
  const { data } = Header.safeParse(json);
  if (!data) throw badLine(number, 'is not the header that "refold export" writes. Check that this is the right file');
  if (data.version > VERSION) {
    throw badLine(
      number,
      `says format version ${data.version}, and this refold reads up to ${VERSION}. Upgrade refold`,
    );
  }
}

/** The count of a closing line, or undefined for any other line. */
export const closingCount = (json: unknown): number | undefined =>
  typeof json === 'object' && json !== null && 'end' in json ? Closing.safeParse(json).data?.count : undefined;

export function checkedEvent(number: number, json: unknown): ExportedEvent {
  const [issue] = Event.safeParse(json).error?.issues ?? [];
  if (issue) throw badLine(number, `is not an event: ${issue.path.join('.') || 'it'} ${issue.message}`);
  // The schema's own copy would lack the event's other keys.
  const exported = json as ExportedEvent;
  if (exported.schemaVersion > SCHEMA_VERSION) {
    const versions = `schema version ${exported.schemaVersion}, and this refold reads up to ${SCHEMA_VERSION}`;
    throw badLine(number, `has ${versions}. Upgrade refold`);
  }
  return exported;
}
