import { hash } from 'node:crypto';
import type { Request } from './events.ts';

const ID_DIGITS = 59;

const derived = (...parts: string[]): string => `a2a_${hash('sha256', parts.join('\0')).slice(0, ID_DIGITS)}`;

/** The id of the task, at a peer that lets its caller choose one. A local agent's run has it. */
export const chosenTaskId = ({ messageSeed }: Pick<Request, 'messageSeed'>): string => derived('task', messageSeed);

/** At any other peer, a task whose id was never heard can be found by this. */
export const chosenContextId = ({ messageSeed }: Request): string => derived('context', messageSeed);

/** Of the request, or of the answer to a question. */
export const outboundMessageId = ({ messageSeed }: Request, questionId = ''): string =>
  derived('message', messageSeed, questionId);
