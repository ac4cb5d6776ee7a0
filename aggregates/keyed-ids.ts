import { checksum } from './digest.ts';

// A key, a message, an event or a tick stands for a run id, so the first append to that run settles every race and
// repeat, between processes too. The ids are stored, so what each is derived from must never change.

const PREFIXES = ['idem-', 'retry-', 'call-', 'event-', 'tick-', 'a2a_'] as const;
const DIGITS = 48;
const KEYED_ID = new RegExp(`^(${PREFIXES.join('|')})[0-9a-f]{${DIGITS}}$`);

export const keyOf = (...parts: unknown[]): string => checksum(parts).slice(0, DIGITS);

export const keyedId = (prefix: (typeof PREFIXES)[number], key: string): string => prefix + key;

/** No client may choose such an id, or it could take another's key first. */
export const isKeyedId = (id: string): boolean => KEYED_ID.test(id);
