import { digest } from '../../aggregates/digest.ts';
import { nestsDeeperThan } from '../../aggregates/json.ts';
import type { Column } from './columns.ts';

// Every database must hold the same rows, so the strictest of them sets each limit.

const REPLACEMENT = '\uFFFD';
export const MAX_CHARACTERS = { id: 64, code: 64, name: 255 } as const;
const DIGEST_LENGTH = 16;
/** MariaDB's. */
const MAX_JSON_DEPTH = 31;
/** MySQL's. */
const MAX_JSON_KEY_BYTES = 65_535;
const [EARLIEST, LATEST] = ['1000-01-01T00:00:00.000Z', '9999-12-31T23:59:59.999Z'];
const MAX_DOLLARS = 1e9;

/** How JSON.stringify writes NUL and a lone surrogate. An escaped backslash is matched so as to be stepped over. */
const UNSTORABLE_ESCAPE = /\\(?:\\|u0000|ud[89a-f][0-9a-f]{2})/g;

/** Some database refuses each of NUL and a lone surrogate. */
export const storableText = (text: string): string => text.toWellFormed().replaceAll('\0', REPLACEMENT);

/** Stands for a value that is left out, as JSON or as text. */
export const omitted = (reason: 'too_large' | 'too_deep'): string => `{"refold_omitted":"${reason}"}`;

/** The digest keeps apart names that begin alike. */
function shortened(text: string, maxCharacters: number): string {
  if (text.length <= maxCharacters) return text;
  const characters = [...text.slice(0, 2 * maxCharacters + 1)];
  if (characters.length <= maxCharacters) return text;
  return `${characters.slice(0, maxCharacters - DIGEST_LENGTH - 1).join('')}…${digest(text).slice(-DIGEST_LENGTH)}`;
}

const hasLongKey = (value: unknown): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (Object.keys(value).some((key) => Buffer.byteLength(storableText(key)) > MAX_JSON_KEY_BYTES) ||
    Object.values(value).some(hasLongKey));

function storableJson(value: unknown): string {
  if (nestsDeeperThan(value, MAX_JSON_DEPTH)) return omitted('too_deep');
  const text = JSON.stringify(value);
  if (text.length > MAX_JSON_KEY_BYTES / 3 && hasLongKey(value)) return omitted('too_large');
  if (!text.includes('\\u')) return text;
  const replaced = text.replace(UNSTORABLE_ESCAPE, (found) => (found === '\\\\' ? found : REPLACEMENT));
  // Keys may have become equal, and databases disagree on which to keep.
  return replaced === text ? text : JSON.stringify(JSON.parse(replaced));
}

function storableTime(time: string): string {
  if (time.length === LATEST.length && time >= EARLIEST) return time;
  return new Date(Math.min(Math.max(Date.parse(time), Date.parse(EARLIEST)), Date.parse(LATEST))).toISOString();
}

/** The value as every database can hold it. A number that none could is unknown, and so null. */
export function storable({ type }: Column, value: unknown): unknown {
  switch (type) {
    case 'json':
      return storableJson(value);
    case 'text':
      return storableText(String(value));
    case 'time':
      return storableTime(value as string);
    case 'integer':
      return Number.isSafeInteger(value) ? value : null;
    case 'money':
      return Math.abs(value as number) < MAX_DOLLARS ? Number((value as number).toFixed(9)) : null;
    case 'fraction':
      return value;
    case 'boolean':
      return Boolean(value);
    default:
      return shortened(storableText(String(value)), MAX_CHARACTERS[type]);
  }
}
