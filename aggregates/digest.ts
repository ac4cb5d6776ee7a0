import { hash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';

/** SHA-256 of the value's canonical JSON. That is RFC 8785, except that a lone surrogate is escaped and not refused. */
export const checksum = (value: unknown): string => hash('sha256', stringify(value) ?? 'null');

/** 128 bits of the checksum: enough to tell two values apart, in half the space. */
export const digest = (value: unknown): string => checksum(value).slice(0, 32);
