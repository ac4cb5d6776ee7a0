import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { MessageId } from '../../aggregates/identifiers.ts';
import { type Json, parseJson } from '../../aggregates/json.ts';
import { bytesNestDeeperThan } from '../../aggregates/json-text.ts';
import type { Limits } from '../../aggregates/limits.ts';
import { checked, invalid, nestedTooDeep, ok, type Result } from '../../aggregates/refusal.ts';
import type { Delivery } from '../adapters/kafka/consumer.ts';

export const ID_HEADER = 'idempotency-key';

const DIGEST_DIGITS = 16;

/** A topic that is made anew counts its offsets from 0 again, so the place alone would pass a new message for a repeat. */
function idOfPlace({ partition, message: { offset, timestamp, value } }: Delivery): string {
  const digest = hash('sha256', value ?? '');
  return `kafka:${partition}:${offset}:${timestamp}:${digest.slice(0, DIGEST_DIGITS)}`;
}

export function eventIdOf(delivery: Delivery): Result<string> {
  const given = Object.entries(delivery.message.headers ?? {})
    .flatMap(([name, values]) => (name.toLowerCase() === ID_HEADER ? values : []))
    .at(-1);
  if (!given?.length) return ok(idOfPlace(delivery));
  // Decoding other bytes would make two ids one.
  if (!isUtf8(Buffer.from(given))) return invalid({ field: ID_HEADER, reason: 'must be UTF-8 text' });
  return checked(MessageId, given.toString(), ID_HEADER);
}

export function payloadOf({ message: { value } }: Delivery, { bodyBytes, jsonDepth }: Limits): Result<Json> {
  const refuse = (reason: string): Result<Json> => invalid({ field: 'payload', reason });
  if (value && value.length > bodyBytes) return refuse(`is larger than ${bodyBytes} bytes (LIMIT_BODY_BYTES)`);
  if (value && bytesNestDeeperThan(value, jsonDepth)) return nestedTooDeep('payload', jsonDepth);
  const payload = value && isUtf8(value) ? parseJson(value.toString()) : undefined;
  return typeof payload === 'object' && payload !== null
    ? ok(payload)
    : refuse('must be a JSON object or array, in UTF-8');
}
