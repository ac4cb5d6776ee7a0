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

/**
 * How long to wait for the next round, or undefined if there is none. A round in which a model was unavailable is an
 * outage, which costs nothing and so is bounded by time. Any other failure may be billed, and uses up an attempt.
 */
export function modelPauseMs(
  config: AgentLoopConfig,
  step: Step,
  { error, retry }: StepOutcome,
  at: string,
): number | undefined {
  if (error?.code === 'rate_limited') return retry?.afterMs;
  const { modelAttempts, modelOutageMs, modelRetryDelayMs = FIRST_PAUSE_MS } = config;
  const failures = failuresOf(step);
  const roundEnds = failures.filter(({ fallback }) => fallback === undefined);
  const round = failures.slice(failures.findLastIndex(({ fallback }) => fallback === undefined) + 1);
  const anotherIsDown = round.some((attempt) => attempt.error.code === 'model_unavailable');
  // What the model said is no reason to ask another, or to wait.
  if (!retry && !(anotherIsDown && error?.code === 'model_error')) return undefined;
  const usualMs = backoffMs(modelRetryDelayMs, roundEnds.length);
  const askedMs = retry?.afterMs ?? usualMs;
  // One provider's long pause must not keep the turn from the others.
  const pauseMs = round.length > 0 ? Math.min(askedMs, usualMs) : askedMs;

  const isOutage = anotherIsDown || error?.code === 'model_unavailable';
  if (!isOutage || modelOutageMs === undefined) {
    const spent = roundEnds.filter((end) => modelOutageMs === undefined || end.error.code !== 'model_unavailable');
    return spent.length + 1 < modelAttempts && pauseMs <= MAX_RETRY_AFTER_MS ? pauseMs : undefined;
  }
  const leftMs = Date.parse(failures[0]?.endedAt ?? at) + modelOutageMs - Date.parse(at);
  // A provider that keeps saying "at once" is still given room.
  return leftMs > 0 ? Math.min(Math.max(pauseMs, roundEnds.length < modelAttempts ? 0 : usualMs), leftMs) : undefined;
}
