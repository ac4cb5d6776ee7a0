import type { Charge, Spending } from '../cost.ts';
import type { BusyPolicy, GroupConfig, NodeType, Question } from '../definition/definition.ts';
import type { ErrorCode, Failure } from '../failure.ts';
import type { ClientInput } from '../input.ts';
import type { Json, JsonObject } from '../json.ts';
import type { AssistantPart, Usage } from '../message.ts';
import type { Owner, Principal } from '../principal.ts';
import type { PendingCalls, UnknownCalls } from '../thread/events.ts';
import type { Placement } from '../thread/merge.ts';
import type { Publication } from '../trigger/trigger.ts';
import type { DelegatingEvent, SpendingReported } from './delegating/events.ts';
import type { Evaluation, EvaluationEvent } from './evaluation-events.ts';
import type { HookEvent } from './hook-events.ts';
import type { Bequest } from './inheriting/heritage.ts';
import type { PlanStep } from './plan.ts';

export type EndStatus = 'success' | 'failed' | 'cancelled';
export type WaitingStatus = 'waiting_input' | 'waiting_external';
export type TriggerType =
  'api' | 'manual' | 'replay' | 'schedule' | 'webhook' | 'event' | 'mcp' | 'retry' | 'fork' | 'eval';

/**
 * An `iteration` is one item of a map, or one round of a loop. A `delegation` is one member of a group, and a
 * `question` is what another agent asks within a step that delegated to it.
 */
export type StepKind = NodeType | 'model' | 'iteration' | 'delegation' | 'question';

/**
 * `refused`: a guard stopped it, and it never ran. `unknown`: it ran, and nobody knows whether it took effect.
 * `skipped`: no edge led to it, or it was a question that the person passed over.
 * `deferred`: it needs someone else's approval, and goes on in a run of its own.
 */
export type StepEndStatus = EndStatus | 'refused' | 'unknown' | 'skipped' | 'deferred';

export type { ErrorCode, Failure };

export type WaitReason =
  'tool_call' | 'tool_outcome_unknown' | 'frontend_tool' | 'input_required' | 'retry' | 'sleep' | 'delegation';

/** `abandoned`: the run was stopped first. */
export type Resolution = 'resolved' | 'cancelled' | 'expired' | 'abandoned';

export type ModelCall = Charge & {
  provider: string;
  model: string;
  requestDigest: string;
  usage: Usage;
  finishReason?: string;
};

/** `chain` is the agents that the work has passed through, ending with the one that handed it over. */
export type DelegatedBy = { chain: string[]; runId?: string; delegationId?: string };

/** The most that a run and its local descendants may spend. */
export type Allowance = { tokens?: number; costNanos?: number };

/** What is fixed when a run is created. */
export type Origin = {
  runId: string;
  agentCode: string;
  definitionChecksum: string;
  /** What the app called itself when the run was created. */
  release?: string;
  /** Of a workflow that was saved over REST. */
  workflowVersion?: number;
  triggerType: TriggerType;
  /** Of a run that an event on a topic started. */
  publication?: Publication;
  /** Of an A2A task: the message that started it. */
  messageId?: string;
  /** The tasks that it refers to, which need not be this server's. */
  referenceTaskIds?: string[];
  /** The agent that signed that message. */
  sentBy?: string;
  traceId: string;
  /** The span of whoever started it. */
  traceparent?: string;
  /** Random, so that idempotency keys differ even where a client reuses a run id on another store. */
  keySeed: string;
  /** Tells a repeat of the request from another request with the same run id. */
  requestDigest: string;
  threadId?: string;
  placement?: Placement;
  onBusy?: BusyPolicy;
  parentRunId?: string;
  /** Of a deferred call: its step in the parent, and an equal call there whose outcome nobody knows, if any. */
  deferredFrom?: { path: string; unknownCalls: UnknownCalls };
  /** Of a run that another agent asked for. The ids are those of `sentBy`, and are absent if nobody signed. */
  delegatedBy?: DelegatedBy;
  /** Of a local child: what was left of the budgets over it. */
  allowance?: Allowance;
  /** Of a retry, a fork or a rerun: the run that it comes from, and the step at which a fork leaves that. */
  source?: { runId: string; step?: string };
  /** Who asked for that, where the run is not theirs. */
  requestedBy?: string;
  /** Of a fork: the conversation that it reads, up to the message that it answers. It adds nothing to it. */
  history?: { threadId: string; head: number };
  /** Of a fork or an eval. It has no side effect, except through the tools and agents that are named. */
  rehearsal?: { allowedTools: string[] };
  provider?: string;
  model?: string;
};

export type RunCreated = Origin & {
  type: 'RunCreated';
  principal: Omit<Principal, 'attributes'>;
  /** `flowInput` is what the graph gets, where that is not `input` itself. */
  content: { input: Json; flowInput?: Json; client: ClientInput; attributes: JsonObject; bequest?: Bequest };
};

export type Runner = 'service' | 'mcp' | 'frontend' | 'flow' | 'built_in';

export type StepScheduled = {
  type: 'StepScheduled';
  /** The parent's path, a slash and the step's own key. */
  path: string;
  kind: StepKind;
  name: string;
  /** Of a call that a model made: its id for it. */
  callId?: string;
  /** Of any call, unless its tool does not exist. */
  runner?: Runner;
  /** The scopes that the tool requires, if any. */
  requiredScopes?: string[];
  /** Its input is stored elsewhere: it is this step's output or, if this is its parent, the parent's input or item. */
  inputFrom?: string;
  /** The envelope that the wire contract puts around its result. */
  outputAs?: 'message' | 'tool_result';
  /** Of a model step that writes a summary: the last message that it covers. */
  summarizes?: number;
  content?: { input: Json; calledAs?: string };
};

/** What an agent's memory decided when its loop started. The numbers are the sequences of messages. */
export type Recollection = {
  /** The thread's summary through this message stands for all before it. */
  summary?: number;
  /** A summary is to be written through each of these. */
  toSummarize?: number[];
  recalled?: number[];
  /** What the user's function picked, packed. */
  chosen?: string;
};

export type StepStarted = {
  type: 'StepStarted';
  path: string;
  idempotencyKey?: string;
  /** Of a step with children: when it is stopped, if it has not ended. */
  expiresAt?: string;
  map?: { concurrency: number; collectsFailures: boolean };
  group?: { strategy: GroupConfig['strategy']; members: number; requiredSuccesses: number };
  memory?: Recollection;
  /** Of a `delegate` call that is a loop of its own. With a `service`, it has only that one's tools. */
  subAgent?: { service?: string };
  /** `delegates` is what the registry says of the agents that a loop may delegate to, by name. */
  content?: { input?: Json; instructions?: string; notes?: string[]; delegates?: Record<string, string> };
};

export type StepEnded = {
  type: 'StepEnded';
  path: string;
  status: StepEndStatus;
  errorCode?: ErrorCode;
  modelCall?: ModelCall;
  /** How often a tool was tried, if more than once. */
  tries?: number;
  /** Names the child whose output is this step's too, so that it is stored once. Its own path stands for its input. */
  outputFrom?: string;
  content?: { output?: Json; parts?: AssistantPart[]; error?: string };
};

/** Of a wait that stands for one at another agent: that agent's id for it, and the tool that it is about. */
export type Relayed = { delegationId: string; questionId: string; tool?: string };

export type WaitOpened = {
  type: 'WaitOpened';
  waitId: string;
  path: string;
  reason: WaitReason;
  expiresAt?: string;
  approverScope?: string;
  /** `input` is the call as its schema parsed it, where that differs from what was proposed. */
  content?: { message?: string; input?: Json; question?: Question; relayed?: Relayed };
};

export type WaitEnded = {
  type: 'WaitEnded';
  waitId: string;
  resolution: Resolution;
  answeredBy?: string;
  /** The A2A message that brought the answer. */
  messageId?: string;
  /** The gist of the answer, which is a fact where the payload is content. */
  decision?: 'approved' | 'denied' | 'retry' | 'done' | 'failed';
  content?: { payload: Json };
};

export type AttemptFacts = {
  status: StepEndStatus | 'pending' | 'running' | 'waiting' | 'interrupted';
  errorCode?: ErrorCode;
  modelCall?: Omit<ModelCall, 'requestDigest'>;
  tries?: number;
  startedAt?: string;
  endedAt?: string;
};

export type StepFacts = {
  path: string;
  sequence: number;
  kind: StepKind;
  /** Absent if a client or a model chose it. */
  name?: string;
  calledByModel?: true;
  requiredScopes?: readonly string[];
  delegationId?: string;
  group?: StepStarted['group'];
  inherited?: true;
  scheduledAt: string;
  /** In order. The last has the step's own status. */
  attempts: AttemptFacts[];
};

export type WaitFacts = Pick<WaitOpened, 'path' | 'reason' | 'expiresAt' | 'approverScope'> & {
  id: string;
  askedBy?: string;
  childRunId?: string;
  openedAt: string;
  end?: Pick<WaitEnded, 'resolution' | 'decision' | 'answeredBy'> & { at: string };
};

/** The marker: all that is kept of an erased run. It names its own version, because the events before it are deleted. */
export type RunErased = {
  type: 'RunErased';
  version: number;
  origin: Omit<Origin, 'keySeed' | 'requestDigest' | 'placement' | 'onBusy'>;
  owner: Owner;
  status: EndStatus;
  errorCode?: ErrorCode;
  usage: Usage;
  /** `unreported` counts the local children whose spending was not yet final. */
  spent?: { own: Spending; children: Spending; unreported: number };
  /** How many delegations it made, if any. They are erased after it. */
  delegations?: number;
  steps?: StepFacts[];
  /** Those that were for a person or a front end. */
  waits?: WaitFacts[];
  /** Without their content. */
  evaluations?: Evaluation[];
  times: { createdAt: string; startedAt?: string; endedAt?: string; updatedAt: string; erasedAt: string };
};

export type RunEvent = { at: string } & (
  | RunCreated
  /** The stream is only another name for a run: a client resumed that run under this id. */
  | { type: 'RunAliased'; runId: string; aliasOf: string; owner: Owner }
  | { type: 'TurnAwaited' }
  | { type: 'TurnOffered' }
  | {
      type: 'TurnTaken';
      threadVersion: number;
      head: number;
      unknownCalls?: UnknownCalls;
      pendingCalls?: PendingCalls;
      content?: { state: Json };
    }
  | { type: 'RunClaimed'; workerId: string; attempt: number }
  | { type: 'RunReleased' }
  | { type: 'RunSuspended'; status: WaitingStatus }
  | { type: 'RunWoken' }
  | StepScheduled
  /** The step is the heir of the one at this place in the run's bequest. */
  | { type: 'StepInherited'; path: string; entry: number }
  | StepStarted
  /** The attempt is over and the step is not: it will be tried again, or a person will be asked. */
  | {
      type: 'AttemptEnded';
      path: string;
      status: 'failed' | 'interrupted';
      errorCode: ErrorCode;
      modelCall?: ModelCall;
      /** The place, in the list of models, of the one that is asked next and at once. */
      fallback?: number;
      /** Of a model whose failure may pass, with the pause that its provider asked for. */
      retry?: { afterMs?: number };
      content: { error: string };
    }
  | StepEnded
  /** The branches chosen after a node ended. `decidable` are the nodes of which it was the last predecessor to end. */
  | { type: 'EdgesTaken'; path: string; taken: string[]; decidable: string[] }
  /** A step with children, or the graph itself, will fail once all that is open within it has ended. */
  | {
      type: 'StepStopRequested';
      path: string;
      errorCode: ErrorCode;
      /** Tools with side effects that are running may finish, so that their outcome is known. */
      sparesEffects: boolean;
      content: { error: string };
    }
  /** More follows than fits in one append. */
  | { type: 'RunYielded' }
  | { type: 'RunProceeded' }
  | WaitOpened
  | WaitEnded
  /** The whole plan, as the call at `path` left it. */
  | { type: 'PlanRecorded'; path: string; content: { steps: PlanStep[] } }
  | DelegatingEvent
  | SpendingReported
  /** The call at `path` is to wait for its approval as the run `runId`. Equal calls have one of the `digests`. */
  | { type: 'CallDeferred'; path: string; runId: string; digests: string[]; content: { input: Json; message: string } }
  /** Those runs exist. */
  | { type: 'CallsHandedOver'; runIds: string[] }
  | HookEvent
  | EvaluationEvent
  | { type: 'StateMerged'; content: { changes: JsonObject } }
  | { type: 'StateReplaced'; content: { state: Json } }
  /** It is kept for the audit, and changes nothing else. */
  | {
      type: 'LateOutcomeRecorded';
      path: string;
      attempt: number;
      status: StepEndStatus;
      content: { output?: Json; error?: string };
    }
  | {
      type: 'StopRequested';
      status: 'cancelled' | 'failed';
      errorCode: ErrorCode;
      requestedBy?: string;
      content: { error: string };
    }
  /** The outcome is fixed. The run ends once its thread has the turn's messages. */
  | {
      type: 'RunConcluded';
      status: EndStatus;
      errorCode?: ErrorCode;
      outputFrom?: string;
      content?: { output?: Json; error?: string };
    }
  | { type: 'RunEnded'; status: EndStatus }
  /** The tombstone of a run that must end before it can be erased. */
  | { type: 'RunErasureRequested' }
  | RunErased
  /** The events before the marker have been deleted. */
  | { type: 'RunPurged' }
);

export type EventOf<Type extends RunEvent['type']> = Extract<RunEvent, { type: Type }>;
