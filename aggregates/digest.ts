import { createHash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';

/** SHA-256 of the value's canonical JSON. That is RFC 8785, except that a lone surrogate is escaped and not refused. */
export const checksum = (value: unknown): string =>
  createHash('sha256')
    .update(stringify(value) ?? 'null')
    .digest('hex');

/** 128 bits of the checksum: enough to tell two values apart, in half the space. */
export const digest = (value: unknown): string => checksum(value).slice(0, 32);
