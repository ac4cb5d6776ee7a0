import { digest } from '../digest.ts';
import type { Json } from '../json.ts';
import type { Run, Step } from './state.ts';

const SUFFIX_LENGTH = 16;

const within = (run: Run, ...parts: Json[]): string => `${run.id}:${digest(parts).slice(0, SUFFIX_LENGTH)}`;

/** Unique to one wait of one step. It begins with the run's id, so an answer finds its run without an index. */
export const nextWaitId = (run: Run, step: Pick<Step, 'path' | 'waitCount'>): string =>
  within(run, 'wait', step.path, step.waitCount);

export const lastWaitId = (run: Run, { path, waitCount }: Step): string =>
  nextWaitId(run, { path, waitCount: waitCount - 1 });

export const runIdInWaitId = (waitId: string): string => waitId.slice(0, -SUFFIX_LENGTH - 1);

/** Each attempt at a reply is a message of its own, so that a client never adds a second try to the first. */
export const replyId = (run: Run, path: string, attempt: number): string => within(run, 'reply', path, attempt);

export const resultId = (run: Run, path: string): string => within(run, 'result', path);

export const idempotencyKeyOf = (run: Run, step: Step): string => digest([run.origin.keySeed, step.path]);

/** A run's delegations are numbered from 1. */
export const delegationIdOf = (runId: string, number: number): string => `dlg_${digest([runId, number])}`;

/** Nobody can guess it, so nobody can take the ids that follow from it first. */
export const messageSeedOf = (run: Run, delegationId: string): string =>
  digest([run.origin.keySeed, 'peer', delegationId]);

export const callDigest = (toolName: string, input: Json | undefined): string => digest([toolName, input ?? null]);
