import { type Definition, mayRunAgain, type RetryPolicy } from '../../definition/definition.ts';
import type { CommandOf, StepOutcome } from '../commands.ts';
import type { RunEvent } from '../events.ts';
import { nodeAt } from '../nodes.ts';
import type { Run, Step } from '../state.ts';
import { later, waitOpened } from '../step-events.ts';
import { configOf, loopAround } from './loop-config.ts';

const MODEL_RETRY_DELAY_MS = 500;
const MAX_BACKOFF_MS = 30_000;
/** A provider that asks for a longer pause than this is not waited for. */
const MAX_RETRY_AFTER_MS = 3_600_000;

function policyFor(run: Run, definition: Definition, step: Step, outcome: StepOutcome): RetryPolicy | undefined {
  if (step.kind === 'model') {
    if (!outcome.retry || (outcome.retry.afterMs ?? 0) > MAX_RETRY_AFTER_MS) return undefined;
    const { modelAttempts, modelRetryDelayMs } = configOf(run, definition, loopAround(run, step));
    return { attempts: modelAttempts, delayMs: modelRetryDelayMs ?? MODEL_RETRY_DELAY_MS };
  }
  const node = nodeAt(run, definition, step.path);
  if (node?.type !== 'tool' || !outcome.retry || !mayRunAgain(node.config.tool)) return undefined;
  const { retry } = node.config;
  return outcome.error?.code !== 'timeout' || retry?.afterTimeout ? retry : undefined;
}

/** Ends an attempt and opens the wait for the next, if the step has one left. */
export function retryLater(run: Run, step: Step, { at, definition, outcome }: CommandOf<'ReportOutcome'>): RunEvent[] {
  const { error, modelCall } = outcome;
  const policy = error && policyFor(run, definition, step, outcome);
  if (!policy) return [];
  const failures = step.setbacks.filter((setback) => setback.error.code !== 'interrupted').length;
  if (failures + 1 >= policy.attempts) return [];
  const backoffMs = Math.min(policy.delayMs * 2 ** failures, Math.max(MAX_BACKOFF_MS, policy.delayMs));
  // An attempt that may have taken effect stays in doubt, as one that a crash cut off does.
  const status = outcome.status === 'unknown' ? 'interrupted' : 'failed';
  const content = { error: error.message };
  return [
    { type: 'AttemptEnded', at, path: step.path, status, errorCode: error.code, modelCall, content },
    waitOpened(run, step, at, { reason: 'retry', expiresAt: later(at, outcome.retry?.afterMs ?? backoffMs) }),
  ];
}
