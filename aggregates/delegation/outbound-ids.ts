import { createHash } from 'node:crypto';
import type { Request } from './events.ts';

const ID_DIGITS = 59;

const derived = (...parts: (string | number)[]): string =>
  `a2a_${createHash('sha256').update(parts.join('\0')).digest('hex').slice(0, ID_DIGITS)}`;

/** The id of the task, at a peer that lets its caller choose one. A local agent's run has it. */
export const chosenTaskId = ({ messageSeed }: Request): string => derived('task', messageSeed);

/** The request is message 0, and the answers follow it. */
export const outboundMessageId = ({ messageSeed }: Request, number: number): string =>
  derived('message', messageSeed, number);
