import { askerOf } from './delegating/child.ts';
import type { Evaluation } from './evaluation-events.ts';
import type { AttemptFacts, ModelCall, StepFacts, WaitFacts } from './events.ts';
import { type Attempt, needsPerson, type Run, type Step, type Wait } from './state.ts';

// What steps and waits are without anything that a person, a model, a tool or a peer wrote. It outlives erasure.
// Facts are named one by one, so that a new one is not kept by accident.

/** A front end names its own tools, and a call that reached no tool may bear any name. */
function declaredName({ kind, name, call, error }: Step): string | undefined {
  if (call?.runner === 'frontend') return undefined;
  return kind !== 'tool' || call?.runner || error?.code === 'missing_scopes' ? name : undefined;
}

const callFacts = ({
  provider,
  model,
  usage,
  price,
  costNanos,
  finishReason,
}: ModelCall): AttemptFacts['modelCall'] => ({
  provider,
  model,
  usage,
  price,
  costNanos,
  finishReason,
});

const setbackFacts = ({ status, error, modelCall, startedAt, endedAt }: Attempt): AttemptFacts => ({
  status,
  errorCode: error.code,
  modelCall: modelCall && callFacts(modelCall),
  startedAt,
  endedAt,
});

/** A step that is not in an attempt already has its next one, so an attempt is never taken back. */
const latestFacts = (step: Step, attempt: number): AttemptFacts => ({
  status: step.status,
  errorCode: step.error?.code,
  modelCall: step.modelCall && callFacts(step.modelCall),
  tries: step.tries,
  startedAt: step.attempt === attempt ? step.startedAt : undefined,
  endedAt: step.endedAt,
});

export const stepFacts = (step: Step): StepFacts => ({
  path: step.path,
  sequence: step.sequence,
  kind: step.kind,
  name: declaredName(step),
  calledByModel: step.call?.id === undefined ? undefined : true,
  requiredScopes: step.requiredScopes,
  delegationId: step.delegation?.id,
  group: step.group,
  inherited: step.inherited,
  scheduledAt: step.scheduledAt,
  attempts: [...step.setbacks.map(setbackFacts), latestFacts(step, step.setbacks.length + 1)],
});

export function waitFacts(run: Run, wait: Wait): WaitFacts {
  const { id, path, reason, relayed, approverScope, openedAt, expiresAt, end } = wait;
  const { agentCode: askedBy, runId: childRunId } = askerOf(run, wait);
  return {
    id,
    path,
    reason,
    askedBy,
    childRunId,
    approverScope: relayed ? undefined : approverScope,
    openedAt,
    expiresAt,
    end: end && { at: end.at, resolution: end.resolution, decision: end.decision, answeredBy: end.answeredBy },
  };
}

function evaluationFacts({ latest: { content: _written, ...latest }, ...evaluation }: Evaluation): Evaluation {
  return { ...evaluation, latest };
}

export type RunFacts = { steps: StepFacts[]; waits: WaitFacts[]; evaluations: Evaluation[] };

export const runFacts = (run: Run): RunFacts => ({
  steps: [...run.steps.values()].map(stepFacts),
  waits: [...run.waits.values()].filter(needsPerson).map((wait) => waitFacts(run, wait)),
  evaluations: [...run.evaluations.values()].map(evaluationFacts),
});
