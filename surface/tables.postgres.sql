create table "refold_checkpoint" (
    "schema_version" varchar(64) collate "C" not null,
    "position" varchar(255) collate "C",
    "event_id" text not null,
    "stream" text not null,
    "version" bigint not null,
    "witness_id" text not null,
    "witness_position" text not null,
    "witness_stream" text not null,
    primary key ("schema_version"));

create table "threads" (
    "thread_id" varchar(64) collate "C" not null,
    "thread_ref" varchar(64) collate "C" not null,
    "agent_code" varchar(64) collate "C" not null,
    "user_id" varchar(255) collate "C" not null,
    "tenant" varchar(255) collate "C",
    "status" varchar(64) collate "C" not null,
    "message_count" bigint not null,
    "created_at" timestamptz(3) not null,
    "updated_at" timestamptz(3) not null,
    "erased_at" timestamptz(3),
    primary key ("thread_id"));

create index "threads_index_1" on "threads" ("created_at","thread_id");

create index "threads_index_2" on "threads" ("agent_code","created_at","thread_id");

create index "threads_index_3" on "threads" ("tenant","created_at","thread_id");

create index "threads_index_4" on "threads" ("tenant","agent_code","created_at","thread_id");

create index "threads_index_5" on "threads" ("tenant","user_id","created_at","thread_id");

create index "threads_index_6" on "threads" ("tenant","user_id","agent_code","created_at","thread_id");

create index "threads_index_7" on "threads" ("erased_at","updated_at","thread_id");

create index "threads_index_8" on "threads" ("thread_ref");

create table "messages" (
    "thread_id" varchar(64) collate "C" not null,
    "sequence" bigint not null,
    "parent_sequence" bigint,
    "message_id" varchar(255) collate "C" not null,
    "run_id" varchar(64) collate "C" not null,
    "user_id" varchar(255) collate "C" not null,
    "tenant" varchar(255) collate "C",
    "role" varchar(64) collate "C" not null,
    "tool_call_id" varchar(255) collate "C",
    "failed" boolean,
    "imported" boolean not null,
    "created_at" timestamptz(3) not null,
    "content" text not null,
    "reasoning" text,
    "tool_calls" jsonb,
    "parts" jsonb,
    primary key ("thread_id", "sequence"));

create index "messages_index_1" on "messages" ("run_id");

create index "messages_index_2" on "messages" ("tenant","created_at");

create table "runs" (
    "run_id" varchar(64) collate "C" not null,
    "run_ref" varchar(64) collate "C" not null,
    "thread_id" varchar(64) collate "C",
    "parent_run_id" varchar(64) collate "C",
    "delegation_id" varchar(255) collate "C",
    "source_run_id" varchar(64) collate "C",
    "source_step" varchar(255) collate "C",
    "trace_id" varchar(255) collate "C" not null,
    "agent_code" varchar(64) collate "C" not null,
    "definition_checksum" varchar(64) collate "C" not null,
    "app_release" varchar(255) collate "C",
    "workflow_version" bigint,
    "user_id" varchar(255) collate "C" not null,
    "tenant" varchar(255) collate "C",
    "trigger_type" varchar(64) collate "C" not null,
    "topic" varchar(255) collate "C",
    "event_id" varchar(255) collate "C",
    "published_by" varchar(255) collate "C",
    "sent_by" varchar(64) collate "C",
    "status" varchar(64) collate "C" not null,
    "error_code" varchar(64) collate "C",
    "provider" varchar(255) collate "C",
    "model" varchar(255) collate "C",
    "input_tokens" bigint,
    "output_tokens" bigint,
    "reasoning_tokens" bigint,
    "cache_read_tokens" bigint,
    "cache_write_tokens" bigint,
    "cost_usd" numeric(18, 9),
    "known_cost_usd" numeric(18, 9),
    "unknown_calls" bigint not null,
    "tree_input_tokens" bigint,
    "tree_output_tokens" bigint,
    "tree_cost_usd" numeric(18, 9),
    "tree_known_cost_usd" numeric(18, 9),
    "created_at" timestamptz(3) not null,
    "started_at" timestamptz(3),
    "finished_at" timestamptz(3),
    "updated_at" timestamptz(3) not null,
    "erased_at" timestamptz(3),
    "error_message" text,
    "input" jsonb,
    "output" jsonb,
    primary key ("run_id"));

create index "runs_index_1" on "runs" ("created_at","run_id");

create index "runs_index_2" on "runs" ("thread_id","created_at","run_id");

create index "runs_index_3" on "runs" ("agent_code","created_at","run_id");

create index "runs_index_4" on "runs" ("status","created_at","run_id");

create index "runs_index_5" on "runs" ("agent_code","status","created_at","run_id");

create index "runs_index_6" on "runs" ("tenant","created_at","run_id");

create index "runs_index_7" on "runs" ("tenant","thread_id","created_at","run_id");

create index "runs_index_8" on "runs" ("tenant","agent_code","created_at","run_id");

create index "runs_index_9" on "runs" ("tenant","status","created_at","run_id");

create index "runs_index_10" on "runs" ("tenant","agent_code","status","created_at","run_id");

create index "runs_index_11" on "runs" ("tenant","user_id","created_at","run_id");

create index "runs_index_12" on "runs" ("tenant","user_id","thread_id","created_at","run_id");

create index "runs_index_13" on "runs" ("tenant","user_id","agent_code","created_at","run_id");

create index "runs_index_14" on "runs" ("tenant","user_id","status","created_at","run_id");

create index "runs_index_15" on "runs" ("tenant","user_id","agent_code","status","created_at","run_id");

create index "runs_index_16" on "runs" ("thread_id","erased_at","finished_at","run_id");

create index "runs_index_17" on "runs" ("tenant","user_id","agent_code","updated_at","run_id");

create index "runs_index_18" on "runs" ("sent_by","agent_code","updated_at","run_id");

create index "runs_index_19" on "runs" ("app_release","created_at","run_id");

create index "runs_index_20" on "runs" ("parent_run_id");

create index "runs_index_21" on "runs" ("source_run_id");

create index "runs_index_22" on "runs" ("trace_id");

create index "runs_index_23" on "runs" ("run_ref");

create table "run_steps" (
    "run_id" varchar(64) collate "C" not null,
    "step_key" varchar(255) collate "C" not null,
    "attempt" bigint not null,
    "sequence" bigint not null,
    "trace_id" varchar(255) collate "C" not null,
    "agent_code" varchar(64) collate "C" not null,
    "user_id" varchar(255) collate "C" not null,
    "tenant" varchar(255) collate "C",
    "step_type" varchar(64) collate "C" not null,
    "name" varchar(255) collate "C" not null,
    "declared_name" varchar(255) collate "C",
    "status" varchar(64) collate "C" not null,
    "error_code" varchar(64) collate "C",
    "provider" varchar(255) collate "C",
    "model" varchar(255) collate "C",
    "finish_reason" varchar(255) collate "C",
    "input_tokens" bigint,
    "output_tokens" bigint,
    "reasoning_tokens" bigint,
    "cache_read_tokens" bigint,
    "cache_write_tokens" bigint,
    "cost_usd" numeric(18, 9),
    "inherited" boolean not null,
    "latency_ms" bigint,
    "tool_call_id" varchar(255) collate "C",
    "delegation_id" varchar(255) collate "C",
    "idempotency_key" varchar(64) collate "C",
    "tries" bigint,
    "created_at" timestamptz(3) not null,
    "started_at" timestamptz(3),
    "finished_at" timestamptz(3),
    "required_scopes" jsonb,
    "error_message" text,
    "input" jsonb,
    "output" jsonb,
    primary key ("run_id", "step_key", "attempt"));

create index "run_steps_index_1" on "run_steps" ("tenant","created_at");

create index "run_steps_index_2" on "run_steps" ("step_type","name","created_at");

create table "interrupts" (
    "interrupt_id" varchar(255) collate "C" not null,
    "run_id" varchar(64) collate "C" not null,
    "step_key" varchar(255) collate "C" not null,
    "step_sequence" bigint not null,
    "agent_code" varchar(64) collate "C" not null,
    "user_id" varchar(255) collate "C" not null,
    "tenant" varchar(255) collate "C",
    "reason" varchar(64) collate "C" not null,
    "status" varchar(64) collate "C" not null,
    "decision" varchar(64) collate "C",
    "tool" varchar(255) collate "C",
    "tool_call_id" varchar(255) collate "C",
    "question" varchar(255) collate "C",
    "question_reason" varchar(255) collate "C",
    "asked_by" varchar(64) collate "C",
    "child_run_id" varchar(64) collate "C",
    "approver_scope" varchar(255) collate "C",
    "answered_by" varchar(255) collate "C",
    "called_at" timestamptz(3) not null,
    "created_at" timestamptz(3) not null,
    "expires_at" timestamptz(3),
    "finished_at" timestamptz(3),
    "message" text,
    "response_schema" jsonb,
    "metadata" jsonb,
    "input" jsonb,
    "proposed_input" jsonb,
    "payload" jsonb,
    primary key ("interrupt_id"));

create index "interrupts_index_1" on "interrupts" ("status","called_at","run_id","step_sequence");

create index "interrupts_index_2" on "interrupts" ("status","run_id","called_at","step_sequence");

create index "interrupts_index_3" on "interrupts" ("tenant","status","called_at","run_id","step_sequence");

create index "interrupts_index_4" on "interrupts" ("tenant","status","run_id","called_at","step_sequence");

create index "interrupts_index_5" on "interrupts" ("tenant","user_id","status","called_at","run_id","step_sequence");

create index "interrupts_index_6" on "interrupts" ("tenant","user_id","status","run_id","called_at","step_sequence");

create index "interrupts_index_7" on "interrupts" ("run_id","step_key");

create table "delegations" (
    "delegation_id" varchar(64) collate "C" not null,
    "parent_run_id" varchar(64) collate "C" not null,
    "parent_step_key" varchar(255) collate "C" not null,
    "group_step_key" varchar(255) collate "C",
    "member_key" varchar(255) collate "C",
    "thread_id" varchar(64) collate "C",
    "trace_id" varchar(255) collate "C" not null,
    "user_id" varchar(255) collate "C" not null,
    "tenant" varchar(255) collate "C",
    "source_agent" varchar(64) collate "C" not null,
    "target_agent" varchar(64) collate "C" not null,
    "capability" varchar(64) collate "C",
    "endpoint_code" varchar(64) collate "C",
    "selection_reason" varchar(255) collate "C" not null,
    "depth" bigint not null,
    "child_run_id" varchar(64) collate "C",
    "a2a_task_id" varchar(255) collate "C",
    "status" varchar(64) collate "C" not null,
    "error_code" varchar(64) collate "C",
    "created_at" timestamptz(3) not null,
    "accepted_at" timestamptz(3),
    "expires_at" timestamptz(3) not null,
    "finished_at" timestamptz(3),
    "erased_at" timestamptz(3),
    "error_message" text,
    "input" jsonb,
    "output" jsonb,
    primary key ("delegation_id"));

create index "delegations_index_1" on "delegations" ("parent_run_id");

create index "delegations_index_2" on "delegations" ("child_run_id");

create index "delegations_index_3" on "delegations" ("tenant","created_at");

create index "delegations_index_4" on "delegations" ("target_agent","created_at");

create table "delegation_groups" (
    "group_id" varchar(255) collate "C" not null,
    "parent_run_id" varchar(64) collate "C" not null,
    "parent_step_key" varchar(255) collate "C" not null,
    "user_id" varchar(255) collate "C" not null,
    "tenant" varchar(255) collate "C",
    "strategy" varchar(64) collate "C" not null,
    "required_successes" bigint not null,
    "total_members" bigint not null,
    "succeeded_members" bigint not null,
    "failed_members" bigint not null,
    "cancelled_members" bigint not null,
    "status" varchar(64) collate "C" not null,
    "created_at" timestamptz(3) not null,
    "finished_at" timestamptz(3),
    "error_message" text,
    primary key ("group_id"));

create index "delegation_groups_index_1" on "delegation_groups" ("parent_run_id");

create index "delegation_groups_index_2" on "delegation_groups" ("tenant","created_at");

create table "evaluations" (
    "evaluation_id" varchar(255) collate "C" not null,
    "run_id" varchar(64) collate "C" not null,
    "loop_id" varchar(255) collate "C" not null,
    "agent_code" varchar(64) collate "C" not null,
    "user_id" varchar(255) collate "C" not null,
    "tenant" varchar(255) collate "C",
    "evaluator_code" varchar(64) collate "C" not null,
    "eval_id" varchar(64) collate "C",
    "rated_by" varchar(255) collate "C",
    "status" varchar(64) collate "C" not null,
    "score" double precision,
    "provider" varchar(255) collate "C",
    "model" varchar(255) collate "C",
    "input_tokens" bigint,
    "output_tokens" bigint,
    "cost_usd" numeric(18, 9),
    "created_at" timestamptz(3) not null,
    "updated_at" timestamptz(3) not null,
    "error_message" text,
    "result" jsonb,
    primary key ("evaluation_id"));

create index "evaluations_index_1" on "evaluations" ("run_id");

create index "evaluations_index_2" on "evaluations" ("tenant","created_at");

create index "evaluations_index_3" on "evaluations" ("evaluator_code","created_at");

create index "evaluations_index_4" on "evaluations" ("eval_id");

create table "users" (
    "user_id" varchar(255) collate "C" not null,
    "tenant" varchar(255) collate "C",
    "username" varchar(255) collate "C" not null,
    "email" varchar(255) collate "C",
    "created_at" timestamptz(3) not null,
    "updated_at" timestamptz(3) not null,
    "roles" jsonb,
    "scopes" jsonb,
    primary key ("user_id"));

create index "users_index_1" on "users" ("created_at","user_id");

create index "users_index_2" on "users" ("tenant","created_at","user_id");

create table "agents" (
    "agent_code" varchar(64) collate "C" not null,
    "user_id" varchar(255) collate "C" not null,
    "tenant" varchar(255) collate "C",
    "audience" varchar(64) collate "C" not null,
    "status" varchar(64) collate "C" not null,
    "active_version" bigint,
    "active_checksum" varchar(64) collate "C",
    "created_at" timestamptz(3) not null,
    "updated_at" timestamptz(3) not null,
    "name" text not null,
    "description" text not null,
    primary key ("agent_code"));

create index "agents_index_1" on "agents" ("tenant","agent_code");

create index "agents_index_2" on "agents" ("tenant","user_id","agent_code");

create index "agents_index_3" on "agents" ("status","agent_code");

create table "capabilities" (
    "agent_code" varchar(64) collate "C" not null,
    "capability_code" varchar(64) collate "C" not null,
    "user_id" varchar(255) collate "C" not null,
    "tenant" varchar(255) collate "C",
    "capability_type" varchar(64) collate "C" not null,
    "status" varchar(64) collate "C" not null,
    "workflow_version" bigint,
    "created_at" timestamptz(3) not null,
    "updated_at" timestamptz(3) not null,
    "version" text not null,
    "name" text not null,
    "description" text not null,
    "input_schema" jsonb,
    "output_schema" jsonb,
    "config" jsonb,
    primary key ("agent_code", "capability_code"));

create index "capabilities_index_1" on "capabilities" ("capability_code","agent_code");

create index "capabilities_index_2" on "capabilities" ("tenant","agent_code");

create table "endpoints" (
    "agent_code" varchar(64) collate "C" not null,
    "endpoint_code" varchar(64) collate "C" not null,
    "user_id" varchar(255) collate "C" not null,
    "tenant" varchar(255) collate "C",
    "status" varchar(64) collate "C" not null,
    "auth_type" varchar(64) collate "C" not null,
    "credential_ref" varchar(255) collate "C",
    "trusted" boolean not null,
    "last_healthy_at" timestamptz(3),
    "created_at" timestamptz(3) not null,
    "updated_at" timestamptz(3) not null,
    "address" text not null,
    "last_error" text,
    "config" jsonb,
    primary key ("agent_code", "endpoint_code"));

create index "endpoints_index_1" on "endpoints" ("tenant","agent_code");

create view "approvals" as select i.interrupt_id as interrupt_id,
  i.run_id as run_id,
  i.step_key as step_key,
  i.agent_code as agent_code,
  i.user_id as user_id,
  i.tenant as tenant,
  i.tool as tool,
  i.tool_call_id as tool_call_id,
  i.status as status,
  i.decision as decision,
  i.approver_scope as approver_scope,
  i.answered_by as answered_by,
  (
    select s.status
  from run_steps s
  where s.run_id = i.run_id and s.step_key = i.step_key and not exists (
      select 1
  from run_steps later
  where later.run_id = s.run_id and later.step_key = s.step_key and later.attempt > s.attempt)) as call_status,
  case when i.finished_at < i.created_at then 0 else cast(extract(epoch
  from i.finished_at - i.created_at) * 1000 as bigint) end as wait_ms,
  i.created_at as created_at,
  i.expires_at as expires_at,
  i.finished_at as finished_at,
  i.message as message,
  i.input as input,
  i.payload as payload
  from interrupts i
  where i.reason = 'tool_call' and i.child_run_id is null;

create view "loops" as select r.run_id as loop_id,
  null as parent_loop_id,
  'run' as loop_type,
  r.trace_id as trace_id,
  r.thread_id as thread_id,
  r.run_id as run_id,
  r.delegation_id as delegation_id,
  null as step_key,
  r.agent_code as agent_code,
  r.user_id as user_id,
  r.tenant as tenant,
  r.status as status,
  r.definition_checksum as prompt_version,
  r.provider as provider,
  r.model as model,
  r.input_tokens as input_tokens,
  r.output_tokens as output_tokens,
  r.input_tokens + r.output_tokens as total_tokens,
  case when r.finished_at < r.started_at then 0 else cast(extract(epoch
  from r.finished_at - r.started_at) * 1000 as bigint) end as latency_ms,
  r.error_code as error_code,
  r.created_at as created_at,
  r.started_at as started_at,
  r.finished_at as finished_at,
  r.updated_at as updated_at,
  r.error_message as error_message,
  r.input as input_snapshot,
  r.output as output_snapshot
  from runs r
  union all select (s.run_id || ':' || s.sequence || '.' || s.attempt) as loop_id,
  coalesce((p.run_id || ':' || p.sequence || '.' || p.attempt), s.run_id) as parent_loop_id,
  case when s.delegation_id is null then 'step' else 'delegation' end as loop_type,
  s.trace_id as trace_id,
  r.thread_id as thread_id,
  s.run_id as run_id,
  s.delegation_id as delegation_id,
  s.step_key as step_key,
  s.agent_code as agent_code,
  s.user_id as user_id,
  s.tenant as tenant,
  s.status as status,
  r.definition_checksum as prompt_version,
  s.provider as provider,
  s.model as model,
  s.input_tokens as input_tokens,
  s.output_tokens as output_tokens,
  s.input_tokens + s.output_tokens as total_tokens,
  s.latency_ms as latency_ms,
  s.error_code as error_code,
  s.created_at as created_at,
  s.started_at as started_at,
  s.finished_at as finished_at,
  coalesce(s.finished_at, s.started_at, s.created_at) as updated_at,
  s.error_message as error_message,
  s.input as input_snapshot,
  s.output as output_snapshot
  from run_steps s join runs r on r.run_id = s.run_id
  left join run_steps p on p.run_id = s.run_id and p.step_key = rtrim(rtrim(s.step_key, replace(s.step_key, '/', '')), '/') and p.attempt = 1;

create view "tool_audit" as select r.run_id as run_id,
  '' as step_key,
  r.trace_id as trace_id,
  r.agent_code as agent_code,
  r.user_id as user_id,
  r.tenant as tenant,
  r.agent_code as tool,
  null as tool_call_id,
  null as idempotency_key,
  null as required_scopes,
  true as allowed,
  case when r.status like 'waiting%' then 'waiting' when r.status = 'queued' then 'pending' else r.status end as status,
  null as denied_reason,
  r.error_code as error_code,
  null as approved_by,
  1 as attempts,
  case when r.finished_at < r.created_at then 0 else cast(extract(epoch
  from r.finished_at - r.created_at) * 1000 as bigint) end as duration_ms,
  r.created_at as created_at,
  r.finished_at as finished_at,
  r.error_message as error_message,
  r.input as input
  from runs r
  where r.trigger_type = 'mcp' and r.agent_code <> 'refold:mcp'
  union all select s.run_id as run_id,
  s.step_key as step_key,
  s.trace_id as trace_id,
  s.agent_code as agent_code,
  s.user_id as user_id,
  s.tenant as tenant,
  s.name as tool,
  s.tool_call_id as tool_call_id,
  s.idempotency_key as idempotency_key,
  s.required_scopes as required_scopes,
  case when s.status = 'refused' then false when (
    select count(a.started_at)
  from run_steps a
  where a.run_id = s.run_id and a.step_key = s.step_key) > 0 or w.handovers > 0 then true end as allowed,
  s.status as status,
  case when s.status = 'refused' then s.error_code end as denied_reason,
  s.error_code as error_code,
  w.approved_by as approved_by,
  (
    select count(a.started_at)
  from run_steps a
  where a.run_id = s.run_id and a.step_key = s.step_key) as attempts,
  (
    select cast(sum(a.latency_ms) as bigint)
  from run_steps a
  where a.run_id = s.run_id and a.step_key = s.step_key) as duration_ms,
  s.created_at as created_at,
  s.finished_at as finished_at,
  s.error_message as error_message,
  s.input as input
  from run_steps s
  left join (
    select run_id,
    step_key,
    max(case when decision = 'approved' then answered_by end) as approved_by,
    count(case when reason = 'frontend_tool' then 1 end) as handovers
  from interrupts
  group by run_id,
    step_key ) w on w.run_id = s.run_id and w.step_key = s.step_key
  where (s.step_type in ('tool', 'flow', 'agent_tool') or s.tool_call_id is not null) and s.status not in ('skipped', 'deferred') and not s.inherited and not exists (
    select 1
  from run_steps later
  where later.run_id = s.run_id and later.step_key = s.step_key and later.attempt > s.attempt);

create view "daily_runs" as select tenant as tenant,
  agent_code as agent_code,
  cast(created_at at time zone 'UTC' as date) as day,
  count(*) as runs,
  count(case when status = 'success' then 1 end) as succeeded,
  count(case when status = 'failed' then 1 end) as failed,
  count(case when status = 'cancelled' then 1 end) as cancelled,
  count(case when finished_at is null then 1 end) as unfinished,
  count(distinct user_id) as users,
  case when count(case when input_tokens is null and unknown_calls > 0 then 1 end) = 0 then cast(sum(input_tokens) as bigint) end as input_tokens,
  case when count(case when output_tokens is null and unknown_calls > 0 then 1 end) = 0 then cast(sum(output_tokens) as bigint) end as output_tokens,
  case when count(case when cost_usd is null and unknown_calls > 0 then 1 end) = 0 then sum(cost_usd) end as cost_usd,
  sum(known_cost_usd) as known_cost_usd
  from runs
  group by tenant,
  agent_code,
  cast(created_at at time zone 'UTC' as date);

create view "tool_health" as select tenant as tenant,
  tool as tool,
  count(*) as calls,
  count(case when status = 'success' then 1 end) as succeeded,
  count(case when status = 'failed' then 1 end) as failed,
  count(case when status = 'unknown' then 1 end) as outcome_unknown,
  count(case when attempts > 1 then 1 end) as retried,
  min(case when place * 100 >= measured * 50 then duration_ms end) as median_ms,
  min(case when place * 100 >= measured * 95 then duration_ms end) as p95_ms,
  max(duration_ms) as max_ms
  from (
    select tenant,
    tool,
    duration_ms,
    status,
    attempts,
    row_number() over (partition by tenant, tool, duration_ms is null order by duration_ms) as place,
    count(*) over (partition by tenant, tool, duration_ms is null) as measured
  from tool_audit
  where allowed ) ranked
  group by tenant,
  tool;

create view "guard_refusals" as select tenant as tenant,
  error_code as guard,
  name as tool,
  count(*) as refusals,
  count(distinct run_id) as runs,
  count(distinct user_id) as users,
  max(finished_at) as last_refused_at
  from run_steps
  where step_type in ('tool', 'flow') and status = 'refused'
  group by tenant,
  error_code,
  name;

create view "approval_waits" as select tenant as tenant,
  tool as tool,
  count(*) as asked,
  count(case when decision = 'approved' then 1 end) as approved,
  count(case when decision = 'denied' then 1 end) as denied,
  count(case when status <> 'open' and decision is null then 1 end) as undecided,
  count(case when status = 'open' then 1 end) as still_open,
  cast(sum(wait_ms) as bigint) as total_wait_ms,
  min(case when place * 100 >= measured * 50 then wait_ms end) as median_wait_ms,
  min(case when place * 100 >= measured * 95 then wait_ms end) as p95_wait_ms,
  max(wait_ms) as max_wait_ms,
  min(case when status = 'open' then created_at end) as oldest_open_at
  from (
    select tenant,
    tool,
    wait_ms,
    status,
    decision,
    created_at,
    row_number() over (partition by tenant, tool, wait_ms is null order by wait_ms) as place,
    count(*) over (partition by tenant, tool, wait_ms is null) as measured
  from approvals ) ranked
  group by tenant,
  tool;

create view "cost_by_agent" as select tenant as tenant,
  agent_code as agent_code,
  count(*) as calls,
  count(case when cost_usd is null then 1 end) as unknown_calls,
  case when count(cost_usd) = count(*) then sum(coalesce(cost_usd, 0)) end as cost_usd,
  sum(coalesce(cost_usd, 0)) as known_cost_usd,
  cast(sum(input_tokens) as bigint) as known_input_tokens,
  cast(sum(output_tokens) as bigint) as known_output_tokens
  from run_steps
  where step_type = 'model' and finished_at is not null and not inherited
  group by tenant,
  agent_code;

create view "cost_by_model" as select tenant as tenant,
  provider as provider,
  model as model,
  count(*) as calls,
  count(case when cost_usd is null then 1 end) as unknown_calls,
  case when count(cost_usd) = count(*) then sum(coalesce(cost_usd, 0)) end as cost_usd,
  sum(coalesce(cost_usd, 0)) as known_cost_usd,
  cast(sum(input_tokens) as bigint) as known_input_tokens,
  cast(sum(output_tokens) as bigint) as known_output_tokens
  from run_steps
  where step_type = 'model' and finished_at is not null and not inherited
  group by tenant,
  provider,
  model;

create view "cost_by_user" as select tenant as tenant,
  user_id as user_id,
  count(*) as calls,
  count(case when cost_usd is null then 1 end) as unknown_calls,
  case when count(cost_usd) = count(*) then sum(coalesce(cost_usd, 0)) end as cost_usd,
  sum(coalesce(cost_usd, 0)) as known_cost_usd,
  cast(sum(input_tokens) as bigint) as known_input_tokens,
  cast(sum(output_tokens) as bigint) as known_output_tokens
  from run_steps
  where step_type = 'model' and finished_at is not null and not inherited
  group by tenant,
  user_id;

create view "cost_by_day" as select tenant as tenant,
  cast(finished_at at time zone 'UTC' as date) as day,
  count(*) as calls,
  count(case when cost_usd is null then 1 end) as unknown_calls,
  case when count(cost_usd) = count(*) then sum(coalesce(cost_usd, 0)) end as cost_usd,
  sum(coalesce(cost_usd, 0)) as known_cost_usd,
  cast(sum(input_tokens) as bigint) as known_input_tokens,
  cast(sum(output_tokens) as bigint) as known_output_tokens
  from run_steps
  where step_type = 'model' and finished_at is not null and not inherited
  group by tenant,
  cast(finished_at at time zone 'UTC' as date);

create view "analytics_threads" as select t.thread_ref as thread_ref,
  t.agent_code as agent_code,
  t.user_id as user_id,
  t.tenant as tenant,
  t.status as status,
  t.message_count as message_count,
  t.created_at as created_at,
  t.updated_at as updated_at,
  t.erased_at as erased_at
  from threads t;

create view "analytics_messages" as select of_thread_id.thread_ref as thread_ref,
  of_run_id.run_ref as run_ref,
  t.sequence as sequence,
  t.parent_sequence as parent_sequence,
  t.user_id as user_id,
  t.tenant as tenant,
  t.role as role,
  t.failed as failed,
  t.imported as imported,
  t.created_at as created_at
  from messages t
  left join threads of_thread_id on of_thread_id.thread_id = t.thread_id
  left join runs of_run_id on of_run_id.run_id = t.run_id;

create view "analytics_runs" as select of_thread_id.thread_ref as thread_ref,
  of_parent_run_id.run_ref as parent_run_ref,
  of_source_run_id.run_ref as source_run_ref,
  t.run_ref as run_ref,
  t.agent_code as agent_code,
  t.definition_checksum as definition_checksum,
  t.app_release as app_release,
  t.workflow_version as workflow_version,
  t.user_id as user_id,
  t.tenant as tenant,
  t.trigger_type as trigger_type,
  t.topic as topic,
  t.published_by as published_by,
  t.sent_by as sent_by,
  t.status as status,
  t.error_code as error_code,
  t.input_tokens as input_tokens,
  t.output_tokens as output_tokens,
  t.reasoning_tokens as reasoning_tokens,
  t.cache_read_tokens as cache_read_tokens,
  t.cache_write_tokens as cache_write_tokens,
  t.cost_usd as cost_usd,
  t.known_cost_usd as known_cost_usd,
  t.unknown_calls as unknown_calls,
  t.tree_input_tokens as tree_input_tokens,
  t.tree_output_tokens as tree_output_tokens,
  t.tree_cost_usd as tree_cost_usd,
  t.tree_known_cost_usd as tree_known_cost_usd,
  t.created_at as created_at,
  t.started_at as started_at,
  t.finished_at as finished_at,
  t.updated_at as updated_at,
  t.erased_at as erased_at
  from runs t
  left join threads of_thread_id on of_thread_id.thread_id = t.thread_id
  left join runs of_parent_run_id on of_parent_run_id.run_id = t.parent_run_id
  left join runs of_source_run_id on of_source_run_id.run_id = t.source_run_id;

create view "analytics_run_steps" as select of_run_id.run_ref as run_ref,
  t.declared_name as name,
  case when of_run_id.run_id is not null and of_run_id.model is null then t.model end as model,
  case when t.finish_reason in ('stop', 'length', 'tool-calls', 'content-filter', 'other') then t.finish_reason end as finish_reason,
  t.sequence as sequence,
  t.attempt as attempt,
  t.agent_code as agent_code,
  t.user_id as user_id,
  t.tenant as tenant,
  t.step_type as step_type,
  t.status as status,
  t.error_code as error_code,
  t.provider as provider,
  t.input_tokens as input_tokens,
  t.output_tokens as output_tokens,
  t.reasoning_tokens as reasoning_tokens,
  t.cache_read_tokens as cache_read_tokens,
  t.cache_write_tokens as cache_write_tokens,
  t.cost_usd as cost_usd,
  t.inherited as inherited,
  t.latency_ms as latency_ms,
  t.delegation_id as delegation_id,
  t.tries as tries,
  t.created_at as created_at,
  t.started_at as started_at,
  t.finished_at as finished_at
  from run_steps t
  left join runs of_run_id on of_run_id.run_id = t.run_id;

create view "analytics_interrupts" as select of_run_id.run_ref as run_ref,
  of_child_run_id.run_ref as child_run_ref,
  s.declared_name as name,
  case when t.asked_by is null then t.approver_scope end as approver_scope,
  t.step_sequence as step_sequence,
  t.agent_code as agent_code,
  t.user_id as user_id,
  t.tenant as tenant,
  t.reason as reason,
  t.status as status,
  t.decision as decision,
  t.asked_by as asked_by,
  t.answered_by as answered_by,
  t.called_at as called_at,
  t.created_at as created_at,
  t.expires_at as expires_at,
  t.finished_at as finished_at
  from interrupts t
  left join runs of_run_id on of_run_id.run_id = t.run_id
  left join runs of_child_run_id on of_child_run_id.run_id = t.child_run_id
  left join run_steps s on s.run_id = t.run_id and s.step_key = t.step_key and s.attempt = 1;

create view "analytics_delegations" as select of_parent_run_id.run_ref as parent_run_ref,
  of_child_run_id.run_ref as child_run_ref,
  of_thread_id.thread_ref as thread_ref,
  t.delegation_id as delegation_id,
  t.user_id as user_id,
  t.tenant as tenant,
  t.source_agent as source_agent,
  t.target_agent as target_agent,
  t.endpoint_code as endpoint_code,
  t.depth as depth,
  t.status as status,
  t.error_code as error_code,
  t.created_at as created_at,
  t.accepted_at as accepted_at,
  t.expires_at as expires_at,
  t.finished_at as finished_at,
  t.erased_at as erased_at
  from delegations t
  left join runs of_parent_run_id on of_parent_run_id.run_id = t.parent_run_id
  left join runs of_child_run_id on of_child_run_id.run_id = t.child_run_id
  left join threads of_thread_id on of_thread_id.thread_id = t.thread_id;

create view "analytics_delegation_groups" as select of_parent_run_id.run_ref as parent_run_ref,
  t.user_id as user_id,
  t.tenant as tenant,
  t.strategy as strategy,
  t.required_successes as required_successes,
  t.total_members as total_members,
  t.succeeded_members as succeeded_members,
  t.failed_members as failed_members,
  t.cancelled_members as cancelled_members,
  t.status as status,
  t.created_at as created_at,
  t.finished_at as finished_at
  from delegation_groups t
  left join runs of_parent_run_id on of_parent_run_id.run_id = t.parent_run_id;

create view "analytics_evaluations" as select of_run_id.run_ref as run_ref,
  t.agent_code as agent_code,
  t.user_id as user_id,
  t.tenant as tenant,
  t.evaluator_code as evaluator_code,
  t.eval_id as eval_id,
  t.rated_by as rated_by,
  t.status as status,
  t.score as score,
  t.provider as provider,
  t.model as model,
  t.input_tokens as input_tokens,
  t.output_tokens as output_tokens,
  t.cost_usd as cost_usd,
  t.created_at as created_at,
  t.updated_at as updated_at
  from evaluations t
  left join runs of_run_id on of_run_id.run_id = t.run_id;

create view "analytics_users" as select t.user_id as user_id,
  t.tenant as tenant,
  t.created_at as created_at,
  t.updated_at as updated_at
  from users t;

create view "analytics_agents" as select t.agent_code as agent_code,
  t.user_id as user_id,
  t.tenant as tenant,
  t.audience as audience,
  t.status as status,
  t.active_version as active_version,
  t.active_checksum as active_checksum,
  t.created_at as created_at,
  t.updated_at as updated_at
  from agents t;

create view "analytics_capabilities" as select t.agent_code as agent_code,
  t.capability_code as capability_code,
  t.user_id as user_id,
  t.tenant as tenant,
  t.capability_type as capability_type,
  t.status as status,
  t.workflow_version as workflow_version,
  t.created_at as created_at,
  t.updated_at as updated_at
  from capabilities t;

create view "analytics_endpoints" as select t.agent_code as agent_code,
  t.endpoint_code as endpoint_code,
  t.user_id as user_id,
  t.tenant as tenant,
  t.status as status,
  t.auth_type as auth_type,
  t.trusted as trusted,
  t.last_healthy_at as last_healthy_at,
  t.created_at as created_at,
  t.updated_at as updated_at
  from endpoints t;
