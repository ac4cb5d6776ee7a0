import type { Message } from '../../aggregates/message.ts';
import type {
  ErrorCode,
  Resolution,
  StepKind,
  TriggerType,
  WaitEnded,
  WaitReason,
} from '../../aggregates/run/events.ts';
import type { Attempt, RunStatus, StepStatus } from '../../aggregates/run/state.ts';
import {
  boolean,
  code,
  id,
  integer,
  json,
  money,
  name,
  optional,
  type RowOf,
  type Table,
  text,
  time,
} from './columns.ts';

// These names are a public interface, shared with the REST responses. In every table the unbounded columns come last,
// so that a database reads the others without walking past them.

/** Raise it when the same events would give other rows. A change to the definitions below is noticed without it. */
export const ROWS_REVISION = 1;

export const RUN_ORDER = ['created_at', 'run_id'] as const;
/** A2A asks for it. A run that changes between two pages moves to the front, so it may be missed but never repeated. */
export const TASK_ORDER = ['updated_at', 'run_id'] as const;
export const THREAD_ORDER = ['created_at', 'thread_id'] as const;
/** By the call and not the question, because parallel calls are reviewed in any order. A step has one open wait. */
export const APPROVAL_ORDER = ['called_at', 'run_id', 'step_sequence'] as const;

/** What narrows a list for a global admin, for a tenant's admin and for an owner. */
const AUDIENCES = [[], ['tenant'], ['tenant', 'user_id']];

/** One index for each audience with each filter, so that a page costs the same however many rows there are. */
const listIndexes = (order: readonly string[], ...filters: string[][]): string[][] =>
  AUDIENCES.flatMap((audience) => filters.map((filter) => [...new Set([...audience, ...filter, ...order])]));

const owner = {
  user_id: name('The owner.'),
  tenant: optional(name("The owner's tenant.")),
};

const tokens = {
  input_tokens: optional(integer('Tokens sent to the model.')),
  output_tokens: optional(integer('Tokens that the model wrote.')),
  reasoning_tokens: optional(integer('The part of output_tokens spent on reasoning.')),
  cache_read_tokens: optional(integer("The part of input_tokens read from the provider's cache.")),
  cache_write_tokens: optional(integer("The part of input_tokens written to the provider's cache.")),
};

export const threads = {
  name: 'threads',
  comment: 'One row per conversation.',
  columns: {
    thread_id: id('The thread.'),
    thread_ref: id('A hash of its id, which stands for it in the analytics views.'),
    agent_code: code('The agent of its first run.'),
    ...owner,
    status: code<'active' | 'erased'>('active or erased.'),
    message_count: integer('Its messages, on all branches.'),
    created_at: time('When it was opened.'),
    updated_at: time('When a turn last began or ended.'),
    erased_at: optional(time('When its text was erased.')),
  },
  key: ['thread_id'],
  indexes: [...listIndexes(THREAD_ORDER, [], ['agent_code']), ['erased_at', 'updated_at', 'thread_id'], ['thread_ref']],
} satisfies Table;

export const messages = {
  name: 'messages',
  comment: 'One row per message of a thread, on any branch.',
  columns: {
    thread_id: id('The thread.'),
    sequence: integer('Its place in the order of recording, from 1.'),
    parent_sequence: optional(integer('The message that it follows. Two with the same parent are branches.')),
    message_id: name('Its id for clients. An edited message keeps it on the new branch.'),
    run_id: id('The run that added it.'),
    ...owner,
    role: code<Message['role']>('user, assistant or tool.'),
    tool_call_id: optional(name('Of a tool message: the call that it answers.')),
    failed: optional(boolean('Of a tool message: whether the call failed or was refused.')),
    imported: boolean('Whether it is an assistant message that a client supplied as earlier history.'),
    created_at: time('When it joined the thread.'),
    content: text('Its text. Empty once it is erased.'),
    reasoning: optional(text("The model's reasoning.")),
    tool_calls: json('The calls that the model made, each with id, name and arguments.'),
    parts: json('Of a user message sent in parts: all of them, attachments included.'),
  },
  key: ['thread_id', 'sequence'],
  indexes: [['run_id'], ['tenant', 'created_at']],
} satisfies Table;

export const runs = {
  name: 'runs',
  comment: 'One row per run.',
  columns: {
    run_id: id('The run.'),
    run_ref: id('A hash of its id, which stands for it in the analytics views.'),
    thread_id: optional(id('The thread that it is a turn of.')),
    parent_run_id: optional(id('The run that it branches from, or that delegated to it.')),
    delegation_id: optional(name('Of a run that another agent asked for: that delegation.')),
    source_run_id: optional(id('Of a retry, a fork or a rerun: the run that it comes from.')),
    source_step: optional(name('Of a fork: the step_key at which it leaves that run.')),
    trace_id: name('The trace of the request that started it.'),
    agent_code: code('The agent.'),
    definition_checksum: id("The version of the agent's definition that it is pinned to."),
    app_release: optional(name('The release of the app that accepted it, if the app names one.')),
    workflow_version: optional(integer('Of a workflow that was saved over REST: its version.')),
    ...owner,
    trigger_type: code<TriggerType>('api, manual, replay, schedule, webhook, event, mcp, retry, fork or eval.'),
    topic: optional(name('The topic of the event that started it.')),
    event_id: optional(name('The id of that event.')),
    published_by: optional(name('Who published that event.')),
    sent_by: optional(code('The agent that signed the A2A message that started it.')),
    status: code<RunStatus>('queued, running, waiting_input, waiting_external, success, failed or cancelled.'),
    error_code: optional(code<ErrorCode>('Why it failed or was cancelled.')),
    provider: optional(name('The provider that the caller chose, if any. The one that answered is in run_steps.')),
    model: optional(name('The model that the caller chose, if any.')),
    ...tokens,
    cost_usd: optional(money('What its own model calls cost. Null if that of any is unknown.')),
    known_cost_usd: optional(money('The sum of those costs that are known.')),
    unknown_calls: integer('Its model calls whose cost is unknown.'),
    tree_input_tokens: optional(integer('As input_tokens, with the local agents that it delegated to, at any depth.')),
    tree_output_tokens: optional(integer('As output_tokens, with those agents.')),
    tree_cost_usd: optional(money('As cost_usd, with those agents. Null while one of them is at work.')),
    tree_known_cost_usd: optional(money('As known_cost_usd, with what those agents have reported.')),
    created_at: time('When it was accepted.'),
    started_at: optional(time('When a worker first took it.')),
    finished_at: optional(time('When it ended.')),
    updated_at: time('When it last changed.'),
    erased_at: optional(time('When its text was erased.')),
    error_message: optional(text('The error in words.')),
    input: json('What it was asked. Of a conversation, only the new messages.'),
    output: json('Its answer, once it has ended.'),
  },
  key: ['run_id'],
  indexes: [
    ...listIndexes(RUN_ORDER, [], ['thread_id'], ['agent_code'], ['status'], ['agent_code', 'status']),
    ['thread_id', 'erased_at', 'finished_at', 'run_id'],
    ['tenant', 'user_id', 'agent_code', ...TASK_ORDER],
    ['sent_by', 'agent_code', ...TASK_ORDER],
    ['app_release', ...RUN_ORDER],
    ['parent_run_id'],
    ['source_run_id'],
    ['trace_id'],
    ['run_ref'],
  ],
} satisfies Table;

export const runSteps = {
  name: 'run_steps',
  comment: "One row per attempt at a step. The row with the highest attempt has the step's own status.",
  columns: {
    run_id: id('The run.'),
    step_key: name("The step's path: its parent's, a slash and its own key."),
    attempt: integer('From 1.'),
    sequence: integer("The step's place in its run, from 1."),
    trace_id: name("The run's trace."),
    agent_code: code("The run's agent."),
    ...owner,
    step_type: code<StepKind>(
      "agent_loop, model (one turn) or tool. In a flow also the node's type (llm, noop, planner, interrupt, sleep, map, " +
        'loop, flow, agent, agent_tool or agent_group), iteration (an item of a map, or a round of a loop), delegation ' +
        '(a member of a group) or question (what another agent asked).',
    ),
    name: name("The tool's name, or else the node's."),
    declared_name: optional(name('The same, unless a client or a model chose it.')),
    status: code<StepStatus | Attempt['status']>(
      'pending, running, waiting, success, failed, cancelled, refused (by a guard or a person), ' +
        'deferred (to a run of its own, for approval), ' +
        'interrupted (its worker stopped), unknown (it may have taken effect) or ' +
        'skipped (no edge led to the node, or its question was passed over).',
    ),
    error_code: optional(code<ErrorCode>('Why it did not succeed.')),
    provider: optional(name('The provider that was called.')),
    model: optional(name('The model that was called.')),
    finish_reason: optional(name('Why the model stopped writing.')),
    ...tokens,
    cost_usd: optional(money('What the model call cost. Null if unknown, and for other steps.')),
    inherited: boolean('True if a retry or a fork took its outcome from the record, so that nothing ran.'),
    latency_ms: optional(integer('From start to finish. Null if it never ran or was interrupted.')),
    tool_call_id: optional(name("The model's id for the call. Null for a node.")),
    delegation_id: optional(name('Of a step that asked another agent: that delegation.')),
    idempotency_key: optional(id('The key that the tool was given, the same on each attempt.')),
    tries: optional(integer("How often the tool's own retry ran it within this attempt, if more than once.")),
    created_at: time('When the step was scheduled.'),
    started_at: optional(time('When this attempt began. Null if it never ran, as when a person gave the outcome.')),
    finished_at: optional(time('When it ended.')),
    required_scopes: json('The scopes that the tool asks of its caller. Null if it asks none.'),
    error_message: optional(text('The error in words.')),
    input: json("A tool's arguments, after any edit by an approver, or what a node was given."),
    output: json("A tool's result, a model's text, an agent's answer or a node's output."),
  },
  key: ['run_id', 'step_key', 'attempt'],
  indexes: [
    ['tenant', 'created_at'],
    ['step_type', 'name', 'created_at'],
  ],
} satisfies Table;

export const interrupts = {
  name: 'interrupts',
  comment: 'One row per wait for a person or a front end.',
  columns: {
    interrupt_id: name('The interrupt.'),
    run_id: id('The run.'),
    step_key: name('The step that waits.'),
    step_sequence: integer("That step's place in its run."),
    agent_code: code("The run's agent."),
    ...owner,
    reason: code<Exclude<WaitReason, 'retry' | 'sleep'>>(
      'tool_call (an approval), tool_outcome_unknown, frontend_tool or input_required (a question).',
    ),
    status: code<'open' | Resolution>('open, resolved, cancelled, expired or abandoned (the run was stopped first).'),
    decision: optional(code<NonNullable<WaitEnded['decision']>>('approved, denied, retry, done or failed.')),
    tool: optional(name("The tool's name. Null for a flow's question.")),
    tool_call_id: optional(name("The model's id for the call. Null for a node.")),
    question: optional(name("Of a question: its name, which is its node's interrupt_id.")),
    question_reason: optional(name('Of a question: the reason that its node declares.')),
    asked_by: optional(code('Of a wait that stands for one at another agent: that agent.')),
    child_run_id: optional(id('If that agent is local: its run, which has a row for the same wait.')),
    approver_scope: optional(name('The scope that lets someone other than the owner answer.')),
    answered_by: optional(name('The user who answered.')),
    called_at: time('When the step was scheduled.'),
    created_at: time('When the wait began.'),
    expires_at: optional(time('When it runs out.')),
    finished_at: optional(time('When it ended.')),
    message: optional(text('The question.')),
    response_schema: json('The JSON Schema that an answer must fit.'),
    metadata: json('Of a question: the metadata that its node declares.'),
    input: json("The call's arguments, as they were shown, or what the node that asks was given."),
    proposed_input: json(
      'While an approval is open: the arguments before the schema changed them, if it did. An edit takes this form.',
    ),
    payload: json('The answer, with any edited arguments.'),
  },
  key: ['interrupt_id'],
  indexes: [...listIndexes(APPROVAL_ORDER, ['status'], ['status', 'run_id']), ['run_id', 'step_key']],
} satisfies Table;

export const TABLES: readonly Table[] = [threads, messages, runs, runSteps, interrupts];

export type ThreadRow = RowOf<typeof threads>;
export type MessageRow = RowOf<typeof messages>;
export type RunRow = RowOf<typeof runs>;
export type StepRow = RowOf<typeof runSteps>;
export type InterruptRow = RowOf<typeof interrupts>;
