create table `refold_checkpoint` (
    `schema_version` varchar(64) not null,
    `position` varchar(255),
    `event_id` longtext not null,
    `stream` longtext not null,
    `version` bigint not null,
    `witness_id` longtext not null,
    `witness_position` longtext not null,
    `witness_stream` longtext not null,
    primary key (`schema_version`)) engine InnoDB row_format dynamic charset utf8mb4 collate /*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */;

create table `threads` (
    `thread_id` varchar(64) not null,
    `thread_ref` varchar(64) not null,
    `agent_code` varchar(64) not null,
    `user_id` varchar(255) not null,
    `tenant` varchar(255),
    `status` varchar(64) not null,
    `message_count` bigint not null,
    `created_at` datetime(3) not null,
    `updated_at` datetime(3) not null,
    `erased_at` datetime(3),
    primary key (`thread_id`)) engine InnoDB row_format dynamic charset utf8mb4 collate /*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */;

alter table `threads` add index `threads_index_1` (`created_at`,`thread_id`);

alter table `threads` add index `threads_index_2` (`agent_code`,`created_at`,`thread_id`);

alter table `threads` add index `threads_index_3` (`tenant`,`created_at`,`thread_id`);

alter table `threads` add index `threads_index_4` (`tenant`,`agent_code`,`created_at`,`thread_id`);

alter table `threads` add index `threads_index_5` (`tenant`,`user_id`,`created_at`,`thread_id`);

alter table `threads` add index `threads_index_6` (`tenant`,`user_id`,`agent_code`,`created_at`,`thread_id`);

alter table `threads` add index `threads_index_7` (`erased_at`,`updated_at`,`thread_id`);

alter table `threads` add index `threads_index_8` (`thread_ref`);

create table `messages` (
    `thread_id` varchar(64) not null,
    `sequence` bigint not null,
    `parent_sequence` bigint,
    `message_id` varchar(255) not null,
    `run_id` varchar(64) not null,
    `user_id` varchar(255) not null,
    `tenant` varchar(255),
    `role` varchar(64) not null,
    `tool_call_id` varchar(255),
    `failed` boolean,
    `imported` boolean not null,
    `created_at` datetime(3) not null,
    `content` longtext not null,
    `reasoning` longtext,
    `tool_calls` json,
    `parts` json,
    primary key (`thread_id`, `sequence`)) engine InnoDB row_format dynamic charset utf8mb4 collate /*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */;

alter table `messages` add index `messages_index_1` (`run_id`);

alter table `messages` add index `messages_index_2` (`tenant`,`created_at`);

create table `runs` (
    `run_id` varchar(64) not null,
    `run_ref` varchar(64) not null,
    `thread_id` varchar(64),
    `parent_run_id` varchar(64),
    `delegation_id` varchar(255),
    `source_run_id` varchar(64),
    `source_step` varchar(255),
    `trace_id` varchar(255) not null,
    `agent_code` varchar(64) not null,
    `definition_checksum` varchar(64) not null,
    `app_release` varchar(255),
    `workflow_version` bigint,
    `user_id` varchar(255) not null,
    `tenant` varchar(255),
    `trigger_type` varchar(64) not null,
    `topic` varchar(255),
    `event_id` varchar(255),
    `published_by` varchar(255),
    `sent_by` varchar(64),
    `status` varchar(64) not null,
    `error_code` varchar(64),
    `provider` varchar(255),
    `model` varchar(255),
    `input_tokens` bigint,
    `output_tokens` bigint,
    `reasoning_tokens` bigint,
    `cache_read_tokens` bigint,
    `cache_write_tokens` bigint,
    `cost_usd` decimal(18, 9),
    `known_cost_usd` decimal(18, 9),
    `unknown_calls` bigint not null,
    `tree_input_tokens` bigint,
    `tree_output_tokens` bigint,
    `tree_cost_usd` decimal(18, 9),
    `tree_known_cost_usd` decimal(18, 9),
    `created_at` datetime(3) not null,
    `started_at` datetime(3),
    `finished_at` datetime(3),
    `updated_at` datetime(3) not null,
    `erased_at` datetime(3),
    `error_message` longtext,
    `input` json,
    `output` json,
    primary key (`run_id`)) engine InnoDB row_format dynamic charset utf8mb4 collate /*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */;

alter table `runs` add index `runs_index_1` (`created_at`,`run_id`);

alter table `runs` add index `runs_index_2` (`thread_id`,`created_at`,`run_id`);

alter table `runs` add index `runs_index_3` (`agent_code`,`created_at`,`run_id`);

alter table `runs` add index `runs_index_4` (`status`,`created_at`,`run_id`);

alter table `runs` add index `runs_index_5` (`agent_code`,`status`,`created_at`,`run_id`);

alter table `runs` add index `runs_index_6` (`tenant`,`created_at`,`run_id`);

alter table `runs` add index `runs_index_7` (`tenant`,`thread_id`,`created_at`,`run_id`);

alter table `runs` add index `runs_index_8` (`tenant`,`agent_code`,`created_at`,`run_id`);

alter table `runs` add index `runs_index_9` (`tenant`,`status`,`created_at`,`run_id`);

alter table `runs` add index `runs_index_10` (`tenant`,`agent_code`,`status`,`created_at`,`run_id`);

alter table `runs` add index `runs_index_11` (`tenant`,`user_id`,`created_at`,`run_id`);

alter table `runs` add index `runs_index_12` (`tenant`,`user_id`,`thread_id`,`created_at`,`run_id`);

alter table `runs` add index `runs_index_13` (`tenant`,`user_id`,`agent_code`,`created_at`,`run_id`);

alter table `runs` add index `runs_index_14` (`tenant`,`user_id`,`status`,`created_at`,`run_id`);

alter table `runs` add index `runs_index_15` (`tenant`,`user_id`,`agent_code`,`status`,`created_at`,`run_id`);

alter table `runs` add index `runs_index_16` (`thread_id`,`erased_at`,`finished_at`,`run_id`);

alter table `runs` add index `runs_index_17` (`tenant`,`user_id`,`agent_code`,`updated_at`,`run_id`);

alter table `runs` add index `runs_index_18` (`sent_by`,`agent_code`,`updated_at`,`run_id`);

alter table `runs` add index `runs_index_19` (`app_release`,`created_at`,`run_id`);

alter table `runs` add index `runs_index_20` (`parent_run_id`);

alter table `runs` add index `runs_index_21` (`source_run_id`);

alter table `runs` add index `runs_index_22` (`trace_id`);

alter table `runs` add index `runs_index_23` (`run_ref`);

create table `run_steps` (
    `run_id` varchar(64) not null,
    `step_key` varchar(255) not null,
    `attempt` bigint not null,
    `sequence` bigint not null,
    `trace_id` varchar(255) not null,
    `agent_code` varchar(64) not null,
    `user_id` varchar(255) not null,
    `tenant` varchar(255),
    `step_type` varchar(64) not null,
    `name` varchar(255) not null,
    `declared_name` varchar(255),
    `status` varchar(64) not null,
    `error_code` varchar(64),
    `provider` varchar(255),
    `model` varchar(255),
    `finish_reason` varchar(255),
    `input_tokens` bigint,
    `output_tokens` bigint,
    `reasoning_tokens` bigint,
    `cache_read_tokens` bigint,
    `cache_write_tokens` bigint,
    `cost_usd` decimal(18, 9),
    `inherited` boolean not null,
    `latency_ms` bigint,
    `tool_call_id` varchar(255),
    `delegation_id` varchar(255),
    `idempotency_key` varchar(64),
    `tries` bigint,
    `created_at` datetime(3) not null,
    `started_at` datetime(3),
    `finished_at` datetime(3),
    `required_scopes` json,
    `error_message` longtext,
    `input` json,
    `output` json,
    primary key (`run_id`, `step_key`, `attempt`)) engine InnoDB row_format dynamic charset utf8mb4 collate /*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */;

alter table `run_steps` add index `run_steps_index_1` (`tenant`,`created_at`);

alter table `run_steps` add index `run_steps_index_2` (`step_type`,`name`,`created_at`);

create table `interrupts` (
    `interrupt_id` varchar(255) not null,
    `run_id` varchar(64) not null,
    `step_key` varchar(255) not null,
    `step_sequence` bigint not null,
    `agent_code` varchar(64) not null,
    `user_id` varchar(255) not null,
    `tenant` varchar(255),
    `reason` varchar(64) not null,
    `status` varchar(64) not null,
    `decision` varchar(64),
    `tool` varchar(255),
    `tool_call_id` varchar(255),
    `question` varchar(255),
    `question_reason` varchar(255),
    `asked_by` varchar(64),
    `child_run_id` varchar(64),
    `approver_scope` varchar(255),
    `answered_by` varchar(255),
    `called_at` datetime(3) not null,
    `created_at` datetime(3) not null,
    `expires_at` datetime(3),
    `finished_at` datetime(3),
    `message` longtext,
    `response_schema` json,
    `metadata` json,
    `input` json,
    `proposed_input` json,
    `payload` json,
    primary key (`interrupt_id`)) engine InnoDB row_format dynamic charset utf8mb4 collate /*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */;

alter table `interrupts` add index `interrupts_index_1` (`status`,`called_at`,`run_id`,`step_sequence`);

alter table `interrupts` add index `interrupts_index_2` (`status`,`run_id`,`called_at`,`step_sequence`);

alter table `interrupts` add index `interrupts_index_3` (`tenant`,`status`,`called_at`,`run_id`,`step_sequence`);

alter table `interrupts` add index `interrupts_index_4` (`tenant`,`status`,`run_id`,`called_at`,`step_sequence`);

alter table `interrupts` add index `interrupts_index_5` (`tenant`,`user_id`,`status`,`called_at`,`run_id`,`step_sequence`);

alter table `interrupts` add index `interrupts_index_6` (`tenant`,`user_id`,`status`,`run_id`,`called_at`,`step_sequence`);

alter table `interrupts` add index `interrupts_index_7` (`run_id`,`step_key`);

create table `delegations` (
    `delegation_id` varchar(64) not null,
    `parent_run_id` varchar(64) not null,
    `parent_step_key` varchar(255) not null,
    `group_step_key` varchar(255),
    `member_key` varchar(255),
    `thread_id` varchar(64),
    `trace_id` varchar(255) not null,
    `user_id` varchar(255) not null,
    `tenant` varchar(255),
    `source_agent` varchar(64) not null,
    `target_agent` varchar(64) not null,
    `capability` varchar(64),
    `endpoint_code` varchar(64),
    `selection_reason` varchar(255) not null,
    `depth` bigint not null,
    `child_run_id` varchar(64),
    `a2a_task_id` varchar(255),
    `status` varchar(64) not null,
    `error_code` varchar(64),
    `created_at` datetime(3) not null,
    `accepted_at` datetime(3),
    `expires_at` datetime(3) not null,
    `finished_at` datetime(3),
    `erased_at` datetime(3),
    `error_message` longtext,
    `input` json,
    `output` json,
    primary key (`delegation_id`)) engine InnoDB row_format dynamic charset utf8mb4 collate /*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */;

alter table `delegations` add index `delegations_index_1` (`parent_run_id`);

alter table `delegations` add index `delegations_index_2` (`child_run_id`);

alter table `delegations` add index `delegations_index_3` (`tenant`,`created_at`);

alter table `delegations` add index `delegations_index_4` (`target_agent`,`created_at`);

create table `delegation_groups` (
    `group_id` varchar(255) not null,
    `parent_run_id` varchar(64) not null,
    `parent_step_key` varchar(255) not null,
    `user_id` varchar(255) not null,
    `tenant` varchar(255),
    `strategy` varchar(64) not null,
    `required_successes` bigint not null,
    `total_members` bigint not null,
    `succeeded_members` bigint not null,
    `failed_members` bigint not null,
    `cancelled_members` bigint not null,
    `status` varchar(64) not null,
    `created_at` datetime(3) not null,
    `finished_at` datetime(3),
    `error_message` longtext,
    primary key (`group_id`)) engine InnoDB row_format dynamic charset utf8mb4 collate /*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */;

alter table `delegation_groups` add index `delegation_groups_index_1` (`parent_run_id`);

alter table `delegation_groups` add index `delegation_groups_index_2` (`tenant`,`created_at`);

create table `evaluations` (
    `evaluation_id` varchar(255) not null,
    `run_id` varchar(64) not null,
    `loop_id` varchar(255) not null,
    `agent_code` varchar(64) not null,
    `user_id` varchar(255) not null,
    `tenant` varchar(255),
    `evaluator_code` varchar(64) not null,
    `eval_id` varchar(64),
    `rated_by` varchar(255),
    `status` varchar(64) not null,
    `score` double,
    `provider` varchar(255),
    `model` varchar(255),
    `input_tokens` bigint,
    `output_tokens` bigint,
    `cost_usd` decimal(18, 9),
    `created_at` datetime(3) not null,
    `updated_at` datetime(3) not null,
    `error_message` longtext,
    `result` json,
    primary key (`evaluation_id`)) engine InnoDB row_format dynamic charset utf8mb4 collate /*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */;

alter table `evaluations` add index `evaluations_index_1` (`run_id`);

alter table `evaluations` add index `evaluations_index_2` (`tenant`,`created_at`);

alter table `evaluations` add index `evaluations_index_3` (`evaluator_code`,`created_at`);

alter table `evaluations` add index `evaluations_index_4` (`eval_id`);

create table `users` (
    `user_id` varchar(255) not null,
    `tenant` varchar(255),
    `username` varchar(255) not null,
    `email` varchar(255),
    `created_at` datetime(3) not null,
    `updated_at` datetime(3) not null,
    `roles` json,
    `scopes` json,
    primary key (`user_id`)) engine InnoDB row_format dynamic charset utf8mb4 collate /*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */;

alter table `users` add index `users_index_1` (`created_at`,`user_id`);

alter table `users` add index `users_index_2` (`tenant`,`created_at`,`user_id`);

create table `agents` (
    `agent_code` varchar(64) not null,
    `user_id` varchar(255) not null,
    `tenant` varchar(255),
    `audience` varchar(64) not null,
    `status` varchar(64) not null,
    `active_version` bigint,
    `active_checksum` varchar(64),
    `created_at` datetime(3) not null,
    `updated_at` datetime(3) not null,
    `name` longtext not null,
    `description` longtext not null,
    primary key (`agent_code`)) engine InnoDB row_format dynamic charset utf8mb4 collate /*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */;

alter table `agents` add index `agents_index_1` (`tenant`,`agent_code`);

alter table `agents` add index `agents_index_2` (`tenant`,`user_id`,`agent_code`);

alter table `agents` add index `agents_index_3` (`status`,`agent_code`);

create table `capabilities` (
    `agent_code` varchar(64) not null,
    `capability_code` varchar(64) not null,
    `user_id` varchar(255) not null,
    `tenant` varchar(255),
    `capability_type` varchar(64) not null,
    `status` varchar(64) not null,
    `workflow_version` bigint,
    `created_at` datetime(3) not null,
    `updated_at` datetime(3) not null,
    `version` longtext not null,
    `name` longtext not null,
    `description` longtext not null,
    `input_schema` json,
    `output_schema` json,
    `config` json,
    primary key (`agent_code`, `capability_code`)) engine InnoDB row_format dynamic charset utf8mb4 collate /*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */;

alter table `capabilities` add index `capabilities_index_1` (`capability_code`,`agent_code`);

alter table `capabilities` add index `capabilities_index_2` (`tenant`,`agent_code`);

create table `endpoints` (
    `agent_code` varchar(64) not null,
    `endpoint_code` varchar(64) not null,
    `user_id` varchar(255) not null,
    `tenant` varchar(255),
    `status` varchar(64) not null,
    `auth_type` varchar(64) not null,
    `credential_ref` varchar(255),
    `trusted` boolean not null,
    `last_healthy_at` datetime(3),
    `created_at` datetime(3) not null,
    `updated_at` datetime(3) not null,
    `address` longtext not null,
    `last_error` longtext,
    `config` json,
    primary key (`agent_code`, `endpoint_code`)) engine InnoDB row_format dynamic charset utf8mb4 collate /*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */;

alter table `endpoints` add index `endpoints_index_1` (`tenant`,`agent_code`);

create or replace view `approvals` as select i.interrupt_id as interrupt_id,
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
  case when i.finished_at < i.created_at then 0 else timestampdiff(microsecond, i.created_at, i.finished_at) div 1000 end as wait_ms,
  i.created_at as created_at,
  i.expires_at as expires_at,
  i.finished_at as finished_at,
  i.message as message,
  i.input as input,
  i.payload as payload
  from interrupts i
  where i.reason = 'tool_call' and i.child_run_id is null;

create or replace view `loops` as select r.run_id as loop_id,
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
  case when r.finished_at < r.started_at then 0 else timestampdiff(microsecond, r.started_at, r.finished_at) div 1000 end as latency_ms,
  r.error_code as error_code,
  r.created_at as created_at,
  r.started_at as started_at,
  r.finished_at as finished_at,
  r.updated_at as updated_at,
  r.error_message as error_message,
  r.input as input_snapshot,
  r.output as output_snapshot
  from runs r
  union all select concat(s.run_id, ':', s.sequence, '.', s.attempt) as loop_id,
  coalesce(concat(p.run_id, ':', p.sequence, '.', p.attempt), s.run_id) as parent_loop_id,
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
  left join run_steps p on p.run_id = s.run_id and p.step_key = reverse(substring(reverse(s.step_key), locate('/', concat(reverse(s.step_key), '/')) + 1)) and p.attempt = 1;

create or replace view `tool_audit` as select r.run_id as run_id,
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
  case when r.finished_at < r.created_at then 0 else timestampdiff(microsecond, r.created_at, r.finished_at) div 1000 end as duration_ms,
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
    select cast(sum(a.latency_ms) as signed)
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

create or replace view `daily_runs` as select tenant as tenant,
  agent_code as agent_code,
  cast(created_at as date) as day,
  count(*) as runs,
  count(case when status = 'success' then 1 end) as succeeded,
  count(case when status = 'failed' then 1 end) as failed,
  count(case when status = 'cancelled' then 1 end) as cancelled,
  count(case when finished_at is null then 1 end) as unfinished,
  count(distinct user_id) as users,
  case when count(case when input_tokens is null and unknown_calls > 0 then 1 end) = 0 then cast(sum(input_tokens) as signed) end as input_tokens,
  case when count(case when output_tokens is null and unknown_calls > 0 then 1 end) = 0 then cast(sum(output_tokens) as signed) end as output_tokens,
  case when count(case when cost_usd is null and unknown_calls > 0 then 1 end) = 0 then sum(cost_usd) end as cost_usd,
  sum(known_cost_usd) as known_cost_usd
  from runs
  group by tenant,
  agent_code,
  cast(created_at as date);

create or replace view `tool_health` as select tenant as tenant,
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

create or replace view `guard_refusals` as select tenant as tenant,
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

create or replace view `approval_waits` as select tenant as tenant,
  tool as tool,
  count(*) as asked,
  count(case when decision = 'approved' then 1 end) as approved,
  count(case when decision = 'denied' then 1 end) as denied,
  count(case when status <> 'open' and decision is null then 1 end) as undecided,
  count(case when status = 'open' then 1 end) as still_open,
  cast(sum(wait_ms) as signed) as total_wait_ms,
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

create or replace view `cost_by_agent` as select tenant as tenant,
  agent_code as agent_code,
  count(*) as calls,
  count(case when cost_usd is null then 1 end) as unknown_calls,
  case when count(cost_usd) = count(*) then sum(coalesce(cost_usd, 0)) end as cost_usd,
  sum(coalesce(cost_usd, 0)) as known_cost_usd,
  cast(sum(input_tokens) as signed) as known_input_tokens,
  cast(sum(output_tokens) as signed) as known_output_tokens
  from run_steps
  where step_type = 'model' and finished_at is not null and not inherited
  group by tenant,
  agent_code;

create or replace view `cost_by_model` as select tenant as tenant,
  provider as provider,
  model as model,
  count(*) as calls,
  count(case when cost_usd is null then 1 end) as unknown_calls,
  case when count(cost_usd) = count(*) then sum(coalesce(cost_usd, 0)) end as cost_usd,
  sum(coalesce(cost_usd, 0)) as known_cost_usd,
  cast(sum(input_tokens) as signed) as known_input_tokens,
  cast(sum(output_tokens) as signed) as known_output_tokens
  from run_steps
  where step_type = 'model' and finished_at is not null and not inherited
  group by tenant,
  provider,
  model;

create or replace view `cost_by_user` as select tenant as tenant,
  user_id as user_id,
  count(*) as calls,
  count(case when cost_usd is null then 1 end) as unknown_calls,
  case when count(cost_usd) = count(*) then sum(coalesce(cost_usd, 0)) end as cost_usd,
  sum(coalesce(cost_usd, 0)) as known_cost_usd,
  cast(sum(input_tokens) as signed) as known_input_tokens,
  cast(sum(output_tokens) as signed) as known_output_tokens
  from run_steps
  where step_type = 'model' and finished_at is not null and not inherited
  group by tenant,
  user_id;

create or replace view `cost_by_day` as select tenant as tenant,
  cast(finished_at as date) as day,
  count(*) as calls,
  count(case when cost_usd is null then 1 end) as unknown_calls,
  case when count(cost_usd) = count(*) then sum(coalesce(cost_usd, 0)) end as cost_usd,
  sum(coalesce(cost_usd, 0)) as known_cost_usd,
  cast(sum(input_tokens) as signed) as known_input_tokens,
  cast(sum(output_tokens) as signed) as known_output_tokens
  from run_steps
  where step_type = 'model' and finished_at is not null and not inherited
  group by tenant,
  cast(finished_at as date);

create or replace view `analytics_threads` as select t.thread_ref as thread_ref,
  t.agent_code as agent_code,
  t.user_id as user_id,
  t.tenant as tenant,
  t.status as status,
  t.message_count as message_count,
  t.created_at as created_at,
  t.updated_at as updated_at,
  t.erased_at as erased_at
  from threads t;

create or replace view `analytics_messages` as select of_thread_id.thread_ref as thread_ref,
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

create or replace view `analytics_runs` as select of_thread_id.thread_ref as thread_ref,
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

create or replace view `analytics_run_steps` as select of_run_id.run_ref as run_ref,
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

create or replace view `analytics_interrupts` as select of_run_id.run_ref as run_ref,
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

create or replace view `analytics_delegations` as select of_parent_run_id.run_ref as parent_run_ref,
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

create or replace view `analytics_delegation_groups` as select of_parent_run_id.run_ref as parent_run_ref,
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

create or replace view `analytics_evaluations` as select of_run_id.run_ref as run_ref,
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

create or replace view `analytics_users` as select t.user_id as user_id,
  t.tenant as tenant,
  t.created_at as created_at,
  t.updated_at as updated_at
  from users t;

create or replace view `analytics_agents` as select t.agent_code as agent_code,
  t.user_id as user_id,
  t.tenant as tenant,
  t.audience as audience,
  t.status as status,
  t.active_version as active_version,
  t.active_checksum as active_checksum,
  t.created_at as created_at,
  t.updated_at as updated_at
  from agents t;

create or replace view `analytics_capabilities` as select t.agent_code as agent_code,
  t.capability_code as capability_code,
  t.user_id as user_id,
  t.tenant as tenant,
  t.capability_type as capability_type,
  t.status as status,
  t.workflow_version as workflow_version,
  t.created_at as created_at,
  t.updated_at as updated_at
  from capabilities t;

create or replace view `analytics_endpoints` as select t.agent_code as agent_code,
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
