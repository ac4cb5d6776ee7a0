import type { Definition } from '../aggregates/definition/definition.ts';
import type { ModelRequest } from '../aggregates/model-request.ts';
import type { ModelCall } from '../aggregates/run/events.ts';
import { configOf, loopAround } from '../aggregates/run/next/loop-config.ts';
import type { Run, Step } from '../aggregates/run/state.ts';
import type { Thread } from '../aggregates/thread/state.ts';
import { instructionsOf, modelRequestOf, requestDigestOf } from './model-request.ts';
import type { EventLog } from './ports.ts';
import { statesOf } from './run-at.ts';

/** `recorded` is absent while the attempt runs, and if its worker stopped before it could report. */
export type SentRequest = { request: ModelRequest; instructions: string; digest: string; recorded?: ModelCall };

type Sources = { log: EventLog; definition: Definition; thread?: Thread };

const recordedCall = (step: Step, attempt: number): ModelCall | undefined =>
  (step.setbacks.find((setback) => setback.attempt === attempt) ?? step).modelCall;

/**
 * What one attempt at a model step asked. Undefined if the run has been erased meanwhile.
 *
 * The worker sees a start only with the rest of its append, in which another branch may have changed the shared state or
 * the plan. So each state that the worker could have seen is tried, until one gives the recorded digest.
 */
export async function sentRequestOf(
  { log, definition, thread }: Sources,
  run: Run,
  step: Step,
  attempt: number,
): Promise<SentRequest | undefined> {
  const recorded = recordedCall(step, attempt);
  let first: SentRequest | undefined;
  let tried: Run | undefined;
  for await (const state of statesOf(log, run)) {
    const then = state.steps.get(step.path);
    if (then?.attempt !== attempt || then.status !== 'running') {
      if (first) break;
      continue;
    }
    if (tried && tried.sharedState === state.sharedState && tried.plan === state.plan) continue;
    tried = state;
    const request = modelRequestOf(state, definition, then, thread);
    const loop = loopAround(state, then);
    const instructions = instructionsOf(state, loop, configOf(state, definition, loop));
    const sent = { request, instructions, digest: requestDigestOf(request), recorded };
    if (!recorded || sent.digest === recorded.requestDigest) return sent;
    first ??= sent;
  }
  return first;
}
