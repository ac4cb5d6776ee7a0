import { DIRECT_CALLS } from '../../../aggregates/run/catalog-key.ts';
import { countOf, isLastAttempt, OWNER, sameStep, view } from './view.ts';

const overAttempts = (value: string): string => `(select ${value} from run_steps a where ${sameStep('a', 's')})`;
const ATTEMPTS = overAttempts('count(a.started_at)');

// Grouped once. Just after a refold MySQL's statistics are stale, and a subquery would scan the table for every call.
// A front end's tool never starts here: it is handed over.
const WAITS = `(
  select run_id, step_key, max(case when decision = 'approved' then answered_by end) as approved_by,
    ${countOf("reason = 'frontend_tool'")} as handovers
  from interrupts group by run_id, step_key
)`;

export const toolAudit = view({
  name: 'tool_audit',
  comment:
    'One row per call of a tool or of a flow, allowed or refused, however many attempts it took. An agent that an MCP client calls counts as a tool.',
  columns: {
    run_id: 'The run.',
    step_key: 'The call. Empty for an agent or a flow that an MCP client called, which is the whole run.',
    trace_id: "The run's trace.",
    agent_code: "The run's agent.",
    user_id: 'The caller, on whose behalf the agent acted.',
    tenant: OWNER.tenant,
    tool: "The tool's name.",
    tool_call_id: "The model's id for the call. Null for a node.",
    idempotency_key: 'The key that the tool was given.',
    required_scopes: 'The scopes that the tool asks of its caller. Null if it asks none.',
    allowed: 'True once it has run or gone to the front end, false if it was refused, and otherwise null.',
    status: 'Its outcome, or where it stands, as in run_steps.',
    denied_reason: 'The error_code of a refused call.',
    error_code: 'Why it did not succeed.',
    approved_by: 'The user who approved it.',
    attempts: 'How often a worker started it.',
    duration_ms: 'The time that its attempts took, without waits. Null if none was timed.',
    created_at: 'When the call was made.',
    finished_at: 'When it ended.',
    error_message: 'The refusal or error in words. Of missing_scopes, it names the scopes.',
    input: 'Its arguments, after any edit by an approver.',
  },
  // The steps come last, because SQLite takes a union's column types from its last part.
  query: ({ integer, msBetween }, list) => `
    select ${list({
      run_id: 'r.run_id',
      step_key: "''",
      trace_id: 'r.trace_id',
      agent_code: 'r.agent_code',
      user_id: 'r.user_id',
      tenant: 'r.tenant',
      tool: 'r.agent_code',
      tool_call_id: 'null',
      idempotency_key: 'null',
      required_scopes: 'null',
      allowed: 'true',
      status:
        "case when r.status like 'waiting%' then 'waiting' when r.status = 'queued' then 'pending' else r.status end",
      denied_reason: 'null',
      error_code: 'r.error_code',
      approved_by: 'null',
      attempts: '1',
      duration_ms: msBetween('r.created_at', 'r.finished_at'),
      created_at: 'r.created_at',
      finished_at: 'r.finished_at',
      error_message: 'r.error_message',
      input: 'r.input',
    })}
    from runs r
    where r.trigger_type = 'mcp' and r.agent_code <> '${DIRECT_CALLS}'
    union all
    select ${list({
      run_id: 's.run_id',
      step_key: 's.step_key',
      trace_id: 's.trace_id',
      agent_code: 's.agent_code',
      user_id: 's.user_id',
      tenant: 's.tenant',
      tool: 's.name',
      tool_call_id: 's.tool_call_id',
      idempotency_key: 's.idempotency_key',
      required_scopes: 's.required_scopes',
      allowed: `case when s.status = 'refused' then false when ${ATTEMPTS} > 0 or w.handovers > 0 then true end`,
      status: 's.status',
      denied_reason: "case when s.status = 'refused' then s.error_code end",
      error_code: 's.error_code',
      approved_by: 'w.approved_by',
      attempts: ATTEMPTS,
      duration_ms: overAttempts(integer('sum(a.latency_ms)')),
      created_at: 's.created_at',
      finished_at: 's.finished_at',
      error_message: 's.error_message',
      input: 's.input',
    })}
    from run_steps s
    left join ${WAITS} w on ${sameStep('w', 's')}
    where (s.step_type in ('tool', 'flow', 'agent_tool') or s.tool_call_id is not null)
      and s.status not in ('skipped', 'deferred') and not s.inherited and ${isLastAttempt('s')}`,
});
