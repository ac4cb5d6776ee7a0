import { countOf, ifAllKnown, OWNER, view } from './view.ts';

/** Adds `place` and `measured` to each row: its rank by `value` in its group, and the group's size, nulls apart. */
function ranked(columns: string, source: string, group: string, value: string): string {
  const partition = `partition by ${group}, ${value} is null`;
  return `(
    select ${group}, ${value}, ${columns},
      row_number() over (${partition} order by ${value}) as place, count(*) over (${partition}) as measured
    from ${source}
  ) ranked`;
}

/** By nearest rank, so it is always a value that was measured. */
const percentile = (percent: number, value: string): string =>
  `min(case when place * 100 >= measured * ${percent} then ${value} end)`;

export const dailyRuns = view({
  name: 'daily_runs',
  comment: 'One row per tenant, agent and day on which a run was accepted.',
  columns: {
    tenant: OWNER.tenant,
    agent_code: 'The agent.',
    day: 'The day in UTC.',
    runs: 'All its runs.',
    succeeded: 'Those that succeeded.',
    failed: 'Those that failed.',
    cancelled: 'Those that were cancelled.',
    unfinished: 'Those that are queued, running or waiting.',
    users: 'How many users they belong to.',
    input_tokens: 'Tokens sent to the model. Null if those of any call are unknown.',
    output_tokens: 'Tokens that the model wrote, likewise.',
    cost_usd: 'What their own model calls cost, likewise.',
    known_cost_usd: 'The sum of the costs that are known.',
  },
  query: ({ utcDay, integer, sumOfMoney }, list) => `
    select ${list({
      tenant: 'tenant',
      agent_code: 'agent_code',
      day: utcDay('created_at'),
      runs: 'count(*)',
      succeeded: countOf("status = 'success'"),
      failed: countOf("status = 'failed'"),
      cancelled: countOf("status = 'cancelled'"),
      unfinished: countOf('finished_at is null'),
      users: 'count(distinct user_id)',
      input_tokens: ifAllKnown('input_tokens', integer('sum(input_tokens)')),
      output_tokens: ifAllKnown('output_tokens', integer('sum(output_tokens)')),
      cost_usd: ifAllKnown('cost_usd', sumOfMoney('cost_usd')),
      known_cost_usd: sumOfMoney('known_cost_usd'),
    })}
    from runs
    group by tenant, agent_code, ${utcDay('created_at')}`,
});

export const toolHealth = view({
  name: 'tool_health',
  comment: 'One row per tenant and tool: its latency and failures, over the calls that were allowed.',
  columns: {
    tenant: OWNER.tenant,
    tool: "The tool's name.",
    calls: 'Allowed calls, each counted once.',
    succeeded: 'Those that succeeded.',
    failed: 'Those that failed or timed out.',
    outcome_unknown: 'Those that ended with nobody knowing whether they took effect.',
    retried: 'Those that a worker started more than once.',
    median_ms: 'The median of duration_ms in tool_audit.',
    p95_ms: 'Its 95th percentile.',
    max_ms: 'Its maximum.',
  },
  query: (_, list) => `
    select ${list({
      tenant: 'tenant',
      tool: 'tool',
      calls: 'count(*)',
      succeeded: countOf("status = 'success'"),
      failed: countOf("status = 'failed'"),
      outcome_unknown: countOf("status = 'unknown'"),
      retried: countOf('attempts > 1'),
      median_ms: percentile(50, 'duration_ms'),
      p95_ms: percentile(95, 'duration_ms'),
      max_ms: 'max(duration_ms)',
    })}
    from ${ranked('status, attempts', 'tool_audit where allowed', 'tenant, tool', 'duration_ms')}
    group by tenant, tool`,
});

export const guardRefusals = view({
  name: 'guard_refusals',
  comment: 'One row per tenant, guard and tool that it has refused.',
  columns: {
    tenant: OWNER.tenant,
    guard: 'The denied_reason in tool_audit, such as missing_scopes, loop_limit or approval_denied.',
    tool: "The tool's name.",
    refusals: 'Refused calls.',
    runs: 'How many runs they were in.',
    users: 'How many users they were for.',
    last_refused_at: 'The latest.',
  },
  // A refused call has never started, so it has one row.
  query: (_, list) => `
    select ${list({
      tenant: 'tenant',
      guard: 'error_code',
      tool: 'name',
      refusals: 'count(*)',
      runs: 'count(distinct run_id)',
      users: 'count(distinct user_id)',
      last_refused_at: 'max(finished_at)',
    })}
    from run_steps
    where step_type in ('tool', 'flow') and status = 'refused'
    group by tenant, error_code, name`,
});

export const approvalWaits = view({
  name: 'approval_waits',
  comment: 'One row per tenant and tool: its approvals, and how long those that have ended took.',
  columns: {
    tenant: OWNER.tenant,
    tool: "The tool's name.",
    asked: 'All its approvals.',
    approved: 'Those that were approved.',
    denied: 'Those that were denied.',
    undecided: 'Those that were cancelled, expired or abandoned.',
    still_open: 'Those that wait now.',
    total_wait_ms: 'The sum of wait_ms in approvals.',
    median_wait_ms: 'Its median.',
    p95_wait_ms: 'Its 95th percentile.',
    max_wait_ms: 'Its maximum.',
    oldest_open_at: 'When the oldest that waits now was asked.',
  },
  query: ({ integer }, list) => `
    select ${list({
      tenant: 'tenant',
      tool: 'tool',
      asked: 'count(*)',
      approved: countOf("decision = 'approved'"),
      denied: countOf("decision = 'denied'"),
      undecided: countOf("status <> 'open' and decision is null"),
      still_open: countOf("status = 'open'"),
      total_wait_ms: integer('sum(wait_ms)'),
      median_wait_ms: percentile(50, 'wait_ms'),
      p95_wait_ms: percentile(95, 'wait_ms'),
      max_wait_ms: 'max(wait_ms)',
      oldest_open_at: "min(case when status = 'open' then created_at end)",
    })}
    from ${ranked('status, decision, created_at', 'approvals', 'tenant, tool', 'wait_ms')}
    group by tenant, tool`,
});
