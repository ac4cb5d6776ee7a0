import type { Usage } from '../../aggregates/message.ts';
import type { AttemptFacts, StepFacts, WaitFacts } from '../../aggregates/run/events.ts';
import { stepFacts, waitFacts } from '../../aggregates/run/facts.ts';
import { hasEnded, type Run, type Step, shownStatus, stepAt, type Wait } from '../../aggregates/run/state.ts';
import { attemptCostUsd, ownTotals, treeTotals } from '../run-cost.ts';
import { interruptView } from '../views.ts';
import { referenceTo } from './reference.ts';
import type { InterruptRow, RunRow, StepRow } from './schema.ts';

const tokenColumns = (usage: Usage = {}): Pick<StepRow, keyof StepRow & `${string}_tokens`> => ({
  input_tokens: usage.inputTokens ?? null,
  output_tokens: usage.outputTokens ?? null,
  reasoning_tokens: usage.reasoningTokens ?? null,
  cache_read_tokens: usage.cacheReadTokens ?? null,
  cache_write_tokens: usage.cacheWriteTokens ?? null,
});

/** From its tombstone on, a run's row has no text. */
export function runRow(run: Run): RunRow {
  const { origin, principal } = run;
  const [own, tree] = [ownTotals(run), treeTotals(run)];
  const outcome = hasEnded(run) ? run.outcome : undefined;
  const text = { error_message: outcome?.error?.message ?? null, input: run.input, output: outcome?.output ?? null };
  return {
    run_id: run.id,
    run_ref: referenceTo('run', run.id),
    thread_id: origin.threadId ?? null,
    parent_run_id: origin.parentRunId ?? origin.delegatedBy?.runId ?? null,
    delegation_id: origin.delegatedBy?.delegationId ?? null,
    source_run_id: origin.source?.runId ?? null,
    source_step: origin.source?.step ?? null,
    trace_id: origin.traceId,
    agent_code: origin.agentCode,
    definition_checksum: origin.definitionChecksum,
    app_release: origin.release ?? null,
    workflow_version: origin.workflowVersion ?? null,
    user_id: principal.id,
    tenant: principal.tenant ?? null,
    trigger_type: origin.triggerType,
    topic: origin.publication?.topic ?? null,
    event_id: origin.publication?.eventId ?? null,
    published_by: origin.publication?.publishedBy ?? null,
    sent_by: origin.sentBy ?? null,
    status: shownStatus(run),
    error_code: outcome?.error?.code ?? null,
    provider: origin.provider ?? null,
    model: origin.model ?? null,
    ...tokenColumns(run.spent.unknownUsages > 0 ? {} : run.usage),
    cost_usd: own.costUsd,
    known_cost_usd: own.knownCostUsd,
    unknown_calls: run.spent.unknownCosts,
    tree_input_tokens: tree.inputTokens,
    tree_output_tokens: tree.outputTokens,
    tree_cost_usd: tree.costUsd,
    tree_known_cost_usd: tree.knownCostUsd,
    created_at: run.createdAt,
    started_at: run.startedAt ?? null,
    finished_at: run.endedAt ?? null,
    updated_at: run.updatedAt,
    erased_at: run.erasedAt ?? null,
    ...(run.erasedAt === undefined ? text : { error_message: null, input: null, output: null }),
  };
}

/** An interrupted attempt "ends" when another worker notices, which says nothing of how long it took. */
function latencyMs({ status, startedAt, endedAt }: AttemptFacts): number | null {
  if (status === 'interrupted' || startedAt === undefined || endedAt === undefined) return null;
  return Math.max(Date.parse(endedAt) - Date.parse(startedAt), 0);
}

const UNDECLARED = 'unknown';

export const attemptFactRows = (run: Run, step: StepFacts): StepRow[] =>
  step.attempts.map((facts, index) => ({
    run_id: run.id,
    step_key: step.path,
    attempt: index + 1,
    sequence: step.sequence,
    trace_id: run.origin.traceId,
    agent_code: run.origin.agentCode,
    user_id: run.principal.id,
    tenant: run.principal.tenant ?? null,
    step_type: step.kind,
    name: step.name ?? UNDECLARED,
    declared_name: step.name ?? null,
    status: facts.status,
    error_code: facts.errorCode ?? null,
    provider: facts.modelCall?.provider ?? null,
    model: facts.modelCall?.model ?? null,
    finish_reason: facts.modelCall?.finishReason ?? null,
    ...tokenColumns(facts.modelCall?.usage),
    cost_usd: step.kind === 'model' ? attemptCostUsd(facts) : null,
    inherited: step.inherited === true,
    latency_ms: step.inherited ? null : latencyMs(facts),
    // The views tell a model's call from a node by it.
    tool_call_id: step.calledByModel ? '' : null,
    required_scopes: step.requiredScopes?.length ? [...step.requiredScopes] : null,
    delegation_id: step.delegationId ?? null,
    idempotency_key: null,
    tries: facts.tries ?? null,
    created_at: step.scheduledAt,
    started_at: facts.startedAt ?? null,
    finished_at: facts.endedAt ?? null,
    error_message: null,
    input: null,
    output: null,
  }));

export const attemptRows = (run: Run, step: Step): StepRow[] =>
  attemptFactRows(run, stepFacts(step)).map((row, index) => {
    const setback = step.setbacks[index];
    return Object.assign(row, {
      name: step.name,
      tool_call_id: step.call?.id ?? null,
      idempotency_key: step.call?.idempotencyKey ?? null,
      error_message: (setback ?? step).error?.message ?? null,
      input: step.input ?? null,
      output: setback ? null : (step.output ?? null),
    });
  });

/** In the order that the steps were scheduled, and then by attempt. */
export const stepRows = (run: Run): StepRow[] =>
  [...run.steps.values()].sort((one, other) => one.sequence - other.sequence).flatMap((step) => attemptRows(run, step));

export const interruptFactRow = (run: Run, step: StepFacts, wait: WaitFacts): InterruptRow => ({
  interrupt_id: wait.id,
  run_id: run.id,
  step_key: step.path,
  step_sequence: step.sequence,
  agent_code: run.origin.agentCode,
  user_id: run.principal.id,
  tenant: run.principal.tenant ?? null,
  reason: wait.reason as InterruptRow['reason'],
  status: wait.end?.resolution ?? 'open',
  decision: wait.end?.decision ?? null,
  tool: step.kind === 'question' || step.kind === 'interrupt' ? null : (step.name ?? UNDECLARED),
  tool_call_id: null,
  question: null,
  question_reason: null,
  asked_by: wait.askedBy ?? null,
  child_run_id: wait.childRunId ?? null,
  approver_scope: wait.approverScope ?? null,
  answered_by: wait.end?.answeredBy ?? null,
  called_at: step.scheduledAt,
  created_at: wait.openedAt,
  expires_at: wait.expiresAt ?? null,
  finished_at: wait.end?.at ?? null,
  message: null,
  response_schema: null,
  metadata: null,
  input: null,
  proposed_input: null,
  payload: null,
});

/** For a wait that `needsPerson`. */
export function interruptRow(run: Run, wait: Wait): InterruptRow {
  const view = interruptView(run, wait);
  return Object.assign(interruptFactRow(run, stepFacts(stepAt(run, wait.path)), waitFacts(run, wait)), {
    tool: view.tool ?? null,
    tool_call_id: view.toolCallId ?? null,
    question: wait.question?.name ?? null,
    question_reason: wait.question?.reason ?? null,
    approver_scope: wait.approverScope ?? null,
    message: wait.message ?? null,
    response_schema: view.responseSchema,
    metadata: wait.question?.metadata ?? null,
    input: view.input,
    proposed_input: view.proposedInput ?? null,
    payload: wait.end?.payload ?? null,
  });
}
