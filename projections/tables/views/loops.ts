import type { Phrases } from './phrases.ts';
import { OWNER, view } from './view.ts';

const loopIdOf = ({ concat }: Phrases, step: string): string =>
  concat(`${step}.run_id`, "':'", `${step}.sequence`, "'.'", `${step}.attempt`);

/** What a run and an attempt have under the same name. */
const alike = (row: string) => ({
  trace_id: `${row}.trace_id`,
  thread_id: 'r.thread_id',
  run_id: `${row}.run_id`,
  agent_code: `${row}.agent_code`,
  user_id: `${row}.user_id`,
  tenant: `${row}.tenant`,
  status: `${row}.status`,
  prompt_version: 'r.definition_checksum',
  provider: `${row}.provider`,
  model: `${row}.model`,
  input_tokens: `${row}.input_tokens`,
  output_tokens: `${row}.output_tokens`,
  total_tokens: `${row}.input_tokens + ${row}.output_tokens`,
  delegation_id: `${row}.delegation_id`,
  error_code: `${row}.error_code`,
  created_at: `${row}.created_at`,
  started_at: `${row}.started_at`,
  finished_at: `${row}.finished_at`,
  error_message: `${row}.error_message`,
  input_snapshot: `${row}.input`,
  output_snapshot: `${row}.output`,
});

export const loops = view({
  name: 'loops',
  comment: 'One row per run and one per attempt at a step, as a tree. A run has the tokens of all its steps.',
  columns: {
    loop_id: "A run's id. Of an attempt: the run's id, a colon, the step's sequence, a dot and the attempt.",
    parent_loop_id: "The first attempt of the step's parent, or else the run. Null for a run.",
    loop_type: 'run, step, or delegation for a step that asked another agent.',
    trace_id: "The run's trace.",
    thread_id: 'The thread that the run is a turn of.',
    run_id: 'The run.',
    delegation_id: 'The delegation that the step made, or that asked for the run.',
    step_key: "The step's path. Null for a run.",
    agent_code: "The run's agent.",
    ...OWNER,
    status: 'As in runs or run_steps.',
    prompt_version: "The checksum of the agent's definition.",
    provider: 'As in runs or run_steps.',
    model: 'As in runs or run_steps.',
    input_tokens: 'Tokens sent to the model.',
    output_tokens: 'Tokens that the model wrote.',
    total_tokens: 'Both together. Null if either is unknown.',
    latency_ms: 'From start to finish.',
    error_code: 'Why it did not succeed.',
    created_at: 'When it was accepted or scheduled.',
    started_at: 'When it began.',
    finished_at: 'When it ended.',
    updated_at: 'When it last changed.',
    error_message: 'The error in words.',
    input_snapshot: 'Its input.',
    output_snapshot: 'Its output.',
  },
  query: (phrases, list) => `
    select ${list({
      ...alike('r'),
      loop_id: 'r.run_id',
      parent_loop_id: 'null',
      loop_type: "'run'",
      step_key: 'null',
      latency_ms: phrases.msBetween('r.started_at', 'r.finished_at'),
      updated_at: 'r.updated_at',
    })}
    from runs r
    union all
    select ${list({
      ...alike('s'),
      loop_id: loopIdOf(phrases, 's'),
      parent_loop_id: `coalesce(${loopIdOf(phrases, 'p')}, s.run_id)`,
      loop_type: "case when s.delegation_id is null then 'step' else 'delegation' end",
      step_key: 's.step_key',
      latency_ms: 's.latency_ms',
      updated_at: 'coalesce(s.finished_at, s.started_at, s.created_at)',
    })}
    from run_steps s
    join runs r on r.run_id = s.run_id
    left join run_steps p on p.run_id = s.run_id and p.step_key = ${phrases.parentKey('s.step_key')} and p.attempt = 1`,
});
