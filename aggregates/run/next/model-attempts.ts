import type { AgentLoopConfig } from '../../definition/definition.ts';
import type { StepOutcome } from '../commands.ts';
import type { Attempt, Step } from '../state.ts';
import { backoffMs } from './backoff.ts';

// A round is one pass through a turn's list of models. Each attempt asks one of them.

const FIRST_PAUSE_MS = 500;
/** Without a time to wait out an outage, a provider that asks for a longer pause than this is not waited for. */
const MAX_RETRY_AFTER_MS = 3_600_000;

/** A crash, and a wait for a turn under a provider's limits, say nothing about a model. */
const failuresOf = ({ setbacks }: Step): Attempt[] =>
  setbacks.filter(({ error }) => error.code !== 'interrupted' && error.code !== 'rate_limited');

/** The place in the list of the model that the step's attempt asks. */
export const modelInTurn = (step: Step): number => failuresOf(step).at(-1)?.fallback ?? 0;

type Failed = Pick<Attempt, 'error' | 'fallback' | 'retry'>;

const isUnavailable = ({ error }: Failed): boolean => error.code === 'model_unavailable';

const mayPass = ({ retry }: Failed): boolean => retry !== undefined;

/**
 * How long to wait for the next round, or undefined if there is none. A model that is unavailable costs nothing to ask,
 * so that is bounded by time. Any other failure that may pass may also be billed, and uses up an attempt.
 */
export function modelPauseMs(
  config: AgentLoopConfig,
  step: Step,
  { error, retry }: StepOutcome,
  at: string,
): number | undefined {
  if (error?.code === 'rate_limited') return retry?.afterMs;
  // What the model said is no reason to wait for another.
  if (error?.code !== 'model_error' && error?.code !== 'model_unavailable') return undefined;
  const { modelAttempts, modelOutageMs, modelRetryDelayMs = FIRST_PAUSE_MS } = config;
  const earlier = failuresOf(step);
  const failures: Failed[] = [...earlier, { error, retry }];
  const rounds = earlier.filter(({ fallback }) => fallback === undefined).length;
  const hopeful = failures.slice(earlier.findLastIndex(({ fallback }) => fallback === undefined) + 1).filter(mayPass);
  const billed = failures.filter((failure) => mayPass(failure) && !isUnavailable(failure)).length;
  if (hopeful.length === 0 || billed >= modelAttempts) return undefined;

  const usualMs = backoffMs(modelRetryDelayMs, rounds);
  const pauseMs = Math.min(...hopeful.map((failure) => failure.retry?.afterMs ?? usualMs));
  if (modelOutageMs === undefined || !hopeful.some(isUnavailable)) {
    const hasRoundLeft = modelOutageMs !== undefined || rounds + 1 < modelAttempts;
    return hasRoundLeft && pauseMs <= MAX_RETRY_AFTER_MS ? pauseMs : undefined;
  }
  const leftMs = Date.parse(earlier[0]?.endedAt ?? at) + modelOutageMs - Date.parse(at);
  // A provider that keeps saying "at once" is still given room.
  return leftMs > 0 ? Math.min(Math.max(pauseMs, rounds < modelAttempts ? 0 : usualMs), leftMs) : undefined;
}
