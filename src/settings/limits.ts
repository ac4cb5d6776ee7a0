import { DEFAULT_LIMITS, type Limits } from '../../aggregates/limits.ts';
import { type Read, wholeNumber } from './values.ts';

/** Deeper JSON could overflow the stack of the functions that walk it. */
const MAX_JSON_DEPTH = 512;

export const limitVariable = (limit: string): string => `LIMIT_${limit.replace(/[A-Z]/g, '_$&').toUpperCase()}`;

export function readLimits(read: Read): Limits {
  const limits = Object.entries(DEFAULT_LIMITS).map(([limit, byDefault]) => [
    limit,
    read(limitVariable(limit), limit === 'jsonDepth' ? wholeNumber(8, MAX_JSON_DEPTH) : wholeNumber(1)) ?? byDefault,
  ]);
  return Object.fromEntries(limits) as Limits;
}
