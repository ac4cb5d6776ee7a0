import type { DelegationEvent } from '../../aggregates/delegation/events.ts';
import { isMarker } from '../../aggregates/delegation/lifecycle.ts';
import { type Delegation, type DelegationStatus, evolve, initial } from '../../aggregates/delegation/state.ts';
import type { ErrorCode } from '../../aggregates/run/events.ts';
import { keyOf } from '../../aggregates/run/state.ts';
import { upcast } from '../../aggregates/stored-event.ts';
import type { EventLog } from '../ports.ts';
import { code, id, integer, json, name, optional, type RowOf, type Table, text, time } from './columns.ts';
import type { StreamFold } from './stream-fold.ts';
import { applying } from './unappliable.ts';

export const delegations = {
  name: 'delegations',
  comment: 'One row per request to another agent.',
  columns: {
    delegation_id: id('The delegation.'),
    parent_run_id: id('The run that asked.'),
    parent_step_key: name('The step that asked.'),
    group_step_key: optional(name("Of a group's member: the group's step.")),
    member_key: optional(name("Of a group's member: its key.")),
    thread_id: optional(id("The parent's thread.")),
    trace_id: name("The parent's trace."),
    user_id: name('On whose behalf the work is done.'),
    tenant: optional(name('Their tenant.')),
    source_agent: code('The agent that asked.'),
    target_agent: code('The agent that was asked.'),
    capability: optional(code('The capability that was asked for.')),
    endpoint_code: optional(code('The endpoint that was called. Null for a local agent.')),
    selection_reason: name('Why that agent and endpoint were chosen.'),
    depth: integer('1 for a run that no agent asked for, 2 for its child, and so on.'),
    child_run_id: optional(id("A local agent's run.")),
    a2a_task_id: optional(name("The agent's id for the task.")),
    status: code<DelegationStatus>('pending, accepted, input_required, succeeded, failed, cancelled or timed_out.'),
    error_code: optional(code<ErrorCode>('Why it did not succeed.')),
    created_at: time('When it was made.'),
    accepted_at: optional(time('When the agent took the task.')),
    expires_at: time('Its deadline.'),
    finished_at: optional(time('When it was settled.')),
    erased_at: optional(time('When its text was erased.')),
    error_message: optional(text('The error in words.')),
    input: json('What the agent was sent.'),
    output: json('Its result.'),
  },
  key: ['delegation_id'],
  indexes: [['parent_run_id'], ['child_run_id'], ['tenant', 'created_at'], ['target_agent', 'created_at']],
} satisfies Table;

export type DelegationRow = RowOf<typeof delegations>;

export const childRunIdOf = ({ request, taskId }: Delegation): string | undefined =>
  request.route.endpoint ? undefined : taskId;

export function delegationRow(delegation: Delegation): DelegationRow {
  const { request, principal, settlement, erasedAt } = delegation;
  const { route, groupPath } = request;
  return {
    delegation_id: delegation.id,
    parent_run_id: request.parentRunId,
    parent_step_key: request.parentPath,
    group_step_key: groupPath ?? null,
    member_key: groupPath === undefined ? null : keyOf(request.parentPath),
    thread_id: request.threadId ?? null,
    trace_id: request.traceId,
    user_id: principal.id,
    tenant: principal.tenant ?? null,
    source_agent: request.sourceAgent,
    target_agent: route.agentCode,
    capability: route.capability ?? null,
    endpoint_code: route.endpoint?.code ?? null,
    selection_reason: route.selectionReason,
    depth: request.chain.length,
    child_run_id: childRunIdOf(delegation) ?? null,
    a2a_task_id: delegation.taskId ?? null,
    status: delegation.status as DelegationStatus,
    error_code: settlement?.error?.code ?? null,
    created_at: delegation.createdAt,
    accepted_at: delegation.acceptedAt ?? null,
    expires_at: request.expiresAt,
    finished_at: delegation.settledAt ?? null,
    erased_at: erasedAt ?? null,
    error_message: erasedAt === undefined ? (settlement?.error?.message ?? null) : null,
    input: delegation.input,
    output: settlement?.output ?? null,
  };
}

/** A week of polls is hundreds of these, and none changes the row. */
const UNSEEN: readonly string[] = [
  'ExchangeBegun',
  'ExchangeEnded',
  'PollRequested',
  'ParentInformed',
  'CancelEnded',
  'DelegationPurged',
] satisfies DelegationEvent['type'][];

/** A stream that is read may be ahead of the batch. That is safe, because its later events put the same row. */
export const delegationFold =
  (log: EventLog): StreamFold =>
  async (events, put) => {
    const [first] = events;
    if (events.every(({ event }) => UNSEEN.includes(event.type))) return;
    const history = first.version === 1 ? events : await log.read(first.stream, 0);
    const kept = history.slice(
      Math.max(
        history.findLastIndex(({ event }) => isMarker(event)),
        0,
      ),
    );
    put(delegations, delegationRow(applying(first, () => kept.map(upcast<DelegationEvent>).reduce(evolve, initial))));
  };
