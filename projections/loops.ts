import { parentOf, type Run } from '../aggregates/run/state.ts';
import { code, id, integer, json, name, optional, type RowOf, type Table, text, time } from './tables/columns.ts';
import { runRow, stepRows } from './tables/run-rows.ts';
import type { RunRow, StepRow } from './tables/schema.ts';

/** No table holds these: they are folded from a run, and the SQL view `loops` makes the same rows. */
export const loops = {
  name: 'loops',
  comment: 'One row per run, and one per attempt at a step.',
  columns: {
    loop_id: name("The run's id. Of a step: that, a colon, the step's sequence, a dot and the attempt."),
    parent_loop_id: optional(name("Of a step: its parent step's first attempt, or else the run's loop.")),
    loop_type: code<'run' | 'step' | 'delegation'>('run, step, or delegation for a step that asked another agent.'),
    run_id: id('The run.'),
    thread_id: optional(id("The run's thread.")),
    trace_id: name("The run's trace."),
    delegation_id: optional(name('The delegation that the step made, or that asked for the run.')),
    agent_code: code("The run's agent."),
    user_id: name('The owner.'),
    tenant: optional(name("The owner's tenant.")),
    step_key: optional(name("The step's path.")),
    status: code('The status of the run or of the attempt.'),
    prompt_version: id("The checksum of the agent's definition."),
    provider: optional(name('The provider that was called. Of a run: the one that its caller chose.')),
    model: optional(name('The model that was called. Of a run: the one that its caller chose.')),
    input_tokens: optional(integer('Tokens sent to the model.')),
    output_tokens: optional(integer('Tokens that the model wrote.')),
    total_tokens: optional(integer('Both together. Null if either is unknown.')),
    latency_ms: optional(integer('From start to finish.')),
    error_code: optional(code('Why it did not succeed.')),
    created_at: time('When the run was accepted, or the step scheduled.'),
    started_at: optional(time('When it began.')),
    finished_at: optional(time('When it ended.')),
    updated_at: time('When it last changed.'),
    error_message: optional(text('The error in words.')),
    input_snapshot: json('The input of the run or of the step.'),
    output_snapshot: json('Its output.'),
  },
  key: ['loop_id'],
  indexes: [],
} satisfies Table;

export type LoopRow = RowOf<typeof loops>;

type Own = Pick<LoopRow, 'loop_id' | 'parent_loop_id' | 'loop_type' | 'step_key' | 'latency_ms' | 'updated_at'>;

const STEP_SUFFIX = /:\d+\.\d+$/;

const stepLoopId = (runId: string, sequence: number, attempt: number): string => `${runId}:${sequence}.${attempt}`;

/** The run of a step's loop. A run's own id may end in the same way, so such an id has two readings. */
export const runIdInLoopId = (loopId: string): string | undefined =>
  STEP_SUFFIX.test(loopId) ? loopId.replace(STEP_SUFFIX, '') : undefined;

const loopRow = (run: RunRow, row: RunRow | StepRow, own: Own): LoopRow => ({
  ...own,
  run_id: run.run_id,
  thread_id: run.thread_id,
  trace_id: run.trace_id,
  delegation_id: row.delegation_id,
  agent_code: run.agent_code,
  user_id: run.user_id,
  tenant: run.tenant,
  status: row.status,
  prompt_version: run.definition_checksum,
  provider: row.provider,
  model: row.model,
  input_tokens: row.input_tokens,
  output_tokens: row.output_tokens,
  total_tokens: row.input_tokens === null || row.output_tokens === null ? null : row.input_tokens + row.output_tokens,
  error_code: row.error_code,
  created_at: row.created_at,
  started_at: row.started_at,
  finished_at: row.finished_at,
  error_message: row.error_message,
  input_snapshot: row.input,
  output_snapshot: row.output,
});

/** The run's loop, and then its steps' in their order. */
export function loopRows(run: Run): [LoopRow, ...LoopRow[]] {
  const whole = runRow(run);
  const { started_at, finished_at } = whole;
  const ofRun = loopRow(whole, whole, {
    loop_id: run.id,
    parent_loop_id: null,
    loop_type: 'run',
    step_key: null,
    latency_ms: started_at && finished_at ? Math.max(Date.parse(finished_at) - Date.parse(started_at), 0) : null,
    updated_at: whole.updated_at,
  });
  const ofSteps = stepRows(run).map((step) => {
    const parent = run.steps.get(parentOf(step.step_key));
    return loopRow(whole, step, {
      loop_id: stepLoopId(run.id, step.sequence, step.attempt),
      parent_loop_id: parent ? stepLoopId(run.id, parent.sequence, 1) : run.id,
      loop_type: step.delegation_id === null ? 'step' : 'delegation',
      step_key: step.step_key,
      latency_ms: step.latency_ms,
      updated_at: step.finished_at ?? step.started_at ?? step.created_at,
    });
  });
  return [ofRun, ...ofSteps];
}
