import type { Usage } from '../../aggregates/message.ts';
import { askerOf } from '../../aggregates/run/delegating/child.ts';
import { hasEnded, type Run, type Step, shownStatus, stepAt, type Wait } from '../../aggregates/run/state.ts';
import { interruptView } from '../views.ts';
import type { InterruptRow, RunRow, StepRow } from './schema.ts';

type AttemptFacts = Pick<Step, 'attempt' | 'startedAt' | 'endedAt' | 'error' | 'modelCall' | 'output' | 'tries'> &
  Pick<StepRow, 'status'>;

const tokenColumns = (usage: Usage = {}): Pick<RunRow, keyof RunRow & `${string}_tokens`> => ({
  input_tokens: usage.inputTokens ?? null,
  output_tokens: usage.outputTokens ?? null,
  reasoning_tokens: usage.reasoningTokens ?? null,
  cache_read_tokens: usage.cacheReadTokens ?? null,
  cache_write_tokens: usage.cacheWriteTokens ?? null,
});

/** From its tombstone on, a run's row has no text. */
export function runRow(run: Run): RunRow {
  const { origin, principal } = run;
  const outcome = hasEnded(run) ? run.outcome : undefined;
  const text = { error_message: outcome?.error?.message ?? null, input: run.input, output: outcome?.output ?? null };
  return {
    run_id: run.id,
    thread_id: origin.threadId ?? null,
    parent_run_id: origin.parentRunId ?? origin.delegatedBy?.runId ?? null,
    delegation_id: origin.delegatedBy?.delegationId ?? null,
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
    ...tokenColumns(run.usage),
    cost_usd: null,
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

const attemptRow = (run: Run, step: Step, facts: AttemptFacts): StepRow => ({
  run_id: run.id,
  step_key: step.path,
  attempt: facts.attempt,
  sequence: step.sequence,
  trace_id: run.origin.traceId,
  agent_code: run.origin.agentCode,
  user_id: run.principal.id,
  tenant: run.principal.tenant ?? null,
  step_type: step.kind,
  name: step.name,
  status: facts.status,
  error_code: facts.error?.code ?? null,
  provider: facts.modelCall?.provider ?? null,
  model: facts.modelCall?.model ?? null,
  finish_reason: facts.modelCall?.finishReason ?? null,
  ...tokenColumns(facts.modelCall?.usage),
  cost_usd: null,
  latency_ms: latencyMs(facts),
  tool_call_id: step.call?.id ?? null,
  required_scopes: step.requiredScopes?.length ? [...step.requiredScopes] : null,
  delegation_id: step.delegation?.id ?? null,
  idempotency_key: step.call?.idempotencyKey ?? null,
  tries: facts.tries ?? null,
  created_at: step.scheduledAt,
  started_at: facts.startedAt ?? null,
  finished_at: facts.endedAt ?? null,
  error_message: facts.error?.message ?? null,
  input: step.input ?? null,
  output: facts.output ?? null,
});

/** A step that is not in an attempt already has the row of its next one, so no row ever has to be deleted. */
export function attemptRows(run: Run, step: Step): StepRow[] {
  const attempt = (step.setbacks.at(-1)?.attempt ?? 0) + 1;
  const latest = { ...step, attempt, startedAt: step.attempt === attempt ? step.startedAt : undefined };
  return [...step.setbacks, latest].map((facts) => attemptRow(run, step, facts));
}

/** In the order that the steps were scheduled, and then by attempt. */
export const stepRows = (run: Run): StepRow[] =>
  [...run.steps.values()].sort((one, other) => one.sequence - other.sequence).flatMap((step) => attemptRows(run, step));

/** For a wait that `needsPerson`. */
export function interruptRow(run: Run, wait: Wait): InterruptRow {
  const view = interruptView(run, wait);
  const step = stepAt(run, wait.path);
  return {
    interrupt_id: wait.id,
    run_id: run.id,
    step_key: step.path,
    step_sequence: step.sequence,
    agent_code: run.origin.agentCode,
    user_id: run.principal.id,
    tenant: run.principal.tenant ?? null,
    reason: view.reason,
    status: wait.end?.resolution ?? 'open',
    decision: wait.end?.decision ?? null,
    tool: view.tool ?? null,
    tool_call_id: view.toolCallId ?? null,
    question: wait.question?.name ?? null,
    question_reason: wait.question?.reason ?? null,
    asked_by: view.askedBy ?? null,
    child_run_id: askerOf(run, wait).runId ?? null,
    approver_scope: wait.approverScope ?? null,
    answered_by: wait.end?.answeredBy ?? null,
    called_at: step.scheduledAt,
    created_at: wait.openedAt,
    expires_at: wait.expiresAt ?? null,
    finished_at: wait.end?.at ?? null,
    message: wait.message ?? null,
    response_schema: view.responseSchema,
    metadata: wait.question?.metadata ?? null,
    input: view.input,
    proposed_input: view.proposedInput ?? null,
    payload: wait.end?.payload ?? null,
  };
}
