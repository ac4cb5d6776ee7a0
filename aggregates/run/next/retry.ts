import { type Definition, mayRunAgain } from '../../definition/definition.ts';
import type { CommandOf, StepOutcome } from '../commands.ts';
import type { RunEvent } from '../events.ts';
import { nodeAt } from '../nodes.ts';
import type { Run, Step } from '../state.ts';
import { later, waitOpened } from '../step-events.ts';
import { backoffMs } from './backoff.ts';
import { configOf, loopAround } from './loop-config.ts';
import { modelPauseMs } from './model-attempts.ts';

function toolPauseMs(run: Run, definition: Definition, step: Step, outcome: StepOutcome): number | undefined {
  const node = nodeAt(run, definition, step.path);
  if (node?.type !== 'tool' || !outcome.retry || !mayRunAgain(node.config.tool)) return undefined;
  const { retry } = node.config;
  if (!retry || (outcome.error?.code === 'timeout' && !retry.afterTimeout)) return undefined;
  const failures = step.setbacks.filter(({ error }) => error.code !== 'interrupted').length;
  return failures + 1 >= retry.attempts ? undefined : (outcome.retry.afterMs ?? backoffMs(retry.delayMs, failures));
}

/** Ends an attempt, if the step has another left. That waits, unless it is the next model's. */
export function retryLater(run: Run, step: Step, { at, definition, outcome }: CommandOf<'ReportOutcome'>): RunEvent[] {
  const { error, modelCall, fallback } = outcome;
  if (!error) return [];
  // An attempt that may have taken effect stays in doubt, as one that a crash cut off does.
  const status = outcome.status === 'unknown' ? 'interrupted' : 'failed';
  const content = { error: error.message };
  const ended = {
    type: 'AttemptEnded',
    at,
    path: step.path,
    status,
    errorCode: error.code,
    modelCall,
    ...(step.kind === 'model' && outcome.retry && { retry: outcome.retry }),
    content,
  } as const;
  if (fallback !== undefined) return [{ ...ended, fallback }];
  const pauseMs =
    step.kind === 'model'
      ? modelPauseMs(configOf(run, definition, loopAround(run, step)), step, outcome, at)
      : toolPauseMs(run, definition, step, outcome);
  if (pauseMs === undefined) return [];
  return [ended, waitOpened(run, step, at, { reason: 'retry', expiresAt: later(at, pauseMs) })];
}
