import { capabilities, endpoints } from '../agent-assets.ts';
import { agents } from '../agents.ts';
import type { Table } from '../columns.ts';
import { delegationGroups } from '../delegation-groups.ts';
import { delegations } from '../delegations.ts';
import { evaluations } from '../evaluations.ts';
import { interrupts, messages, runSteps, runs, threads } from '../schema.ts';
import { users } from '../users.ts';
import { sameStep, type View, view } from './view.ts';

// For those who may not read what people, models, tools and peers wrote. A column is here only if it is named here.

/** A column that is not the table's own: its meaning, its SQL, and the join that this needs. The table is `t`. */
type Derived = { comment: string; value: string; join?: string };

function factsOf(table: Table, derived: Record<string, Derived>, ...allowed: string[]): View {
  const own = allowed
    .flatMap((names) => names.split(' '))
    .map((name): [string, Derived] => [name, { comment: table.columns[name]?.comment ?? '', value: `t.${name}` }]);
  const all = [...Object.entries(derived), ...own];
  const each = (part: 'comment' | 'value') => Object.fromEntries(all.map(([name, column]) => [name, column[part]]));
  const joins = new Set(all.flatMap(([, { join }]) => join ?? []));
  return view({
    name: `analytics_${table.name}`,
    comment: `The facts of each row of ${table.name}, without text.`,
    columns: each('comment'),
    query: (_, list) => `select ${list(each('value'))} from ${table.name} t ${[...joins].join(' ')}`,
  });
}

const referenceIn = (kind: 'run' | 'thread', column: string, comment: string): Derived => ({
  comment,
  value: `of_${column}.${kind}_ref`,
  join: `left join ${kind}s of_${column} on of_${column}.${kind}_id = t.${column}`,
});

const run_ref = referenceIn('run', 'run_id', 'The run.');
const thread_ref = referenceIn('thread', 'thread_id', 'The thread.');
const parent_run_ref = referenceIn('run', 'parent_run_id', 'The parent run, if it is in this store.');
const source_run_ref = referenceIn(
  'run',
  'source_run_id',
  'Of a retry, a fork or a rerun: the run that it comes from.',
);
const child_run_ref = referenceIn('run', 'child_run_id', "A local agent's run.");

const TOKENS = 'input_tokens output_tokens reasoning_tokens cache_read_tokens cache_write_tokens';

export const ANALYTICS_VIEWS: readonly View[] = [
  factsOf(threads, {}, 'thread_ref agent_code user_id tenant status message_count created_at updated_at erased_at'),
  factsOf(messages, { thread_ref, run_ref }, 'sequence parent_sequence user_id tenant role failed imported created_at'),
  factsOf(
    runs,
    { thread_ref, parent_run_ref, source_run_ref },
    'run_ref agent_code definition_checksum app_release workflow_version user_id tenant',
    'trigger_type topic published_by sent_by status error_code',
    TOKENS,
    'cost_usd known_cost_usd unknown_calls tree_input_tokens tree_output_tokens tree_cost_usd tree_known_cost_usd',
    'created_at started_at finished_at updated_at erased_at',
  ),
  factsOf(
    runSteps,
    {
      run_ref,
      name: { comment: 'The declared_name in run_steps.', value: 't.declared_name' },
      model: {
        comment: 'The model that was called. Null if the caller named it.',
        value: 'case when of_run_id.run_id is not null and of_run_id.model is null then t.model end',
      },
      finish_reason: {
        comment: 'Why the model stopped writing, if that is one of the usual reasons.',
        value: `case when t.finish_reason in ('stop', 'length', 'tool-calls', 'content-filter', 'other')
          then t.finish_reason end`,
      },
    },
    'sequence attempt agent_code user_id tenant step_type status error_code provider',
    TOKENS,
    'cost_usd inherited latency_ms delegation_id tries created_at started_at finished_at',
  ),
  factsOf(
    interrupts,
    {
      run_ref,
      child_run_ref,
      name: {
        comment: 'The declared_name of the step that waits.',
        value: 's.declared_name',
        join: `left join run_steps s on ${sameStep('s', 't')} and s.attempt = 1`,
      },
      approver_scope: {
        comment: 'The scope that lets someone other than the owner answer. Null if another agent asks.',
        value: 'case when t.asked_by is null then t.approver_scope end',
      },
    },
    'step_sequence agent_code user_id tenant reason status decision asked_by answered_by',
    'called_at created_at expires_at finished_at',
  ),
  factsOf(
    delegations,
    { parent_run_ref, child_run_ref, thread_ref },
    'delegation_id user_id tenant source_agent target_agent endpoint_code depth status error_code',
    'created_at accepted_at expires_at finished_at erased_at',
  ),
  factsOf(
    delegationGroups,
    { parent_run_ref },
    'user_id tenant strategy required_successes total_members succeeded_members failed_members cancelled_members',
    'status created_at finished_at',
  ),
  factsOf(
    evaluations,
    { run_ref },
    'agent_code user_id tenant evaluator_code eval_id rated_by status score provider model',
    'input_tokens output_tokens cost_usd created_at updated_at',
  ),
  factsOf(users, {}, 'user_id tenant created_at updated_at'),
  factsOf(agents, {}, 'agent_code user_id tenant audience status active_version active_checksum created_at updated_at'),
  factsOf(
    capabilities,
    {},
    'agent_code capability_code user_id tenant capability_type status workflow_version created_at updated_at',
  ),
  factsOf(
    endpoints,
    {},
    'agent_code endpoint_code user_id tenant status auth_type trusted last_healthy_at created_at updated_at',
  ),
];
