import { type List, OrderedSet, Map as PersistentMap, Set as PersistentSet } from 'immutable';
import { NOTHING_SPENT, type Spending } from '../cost.ts';
import type { Question } from '../definition/definition.ts';
import type { Route } from '../delegation/events.ts';
import type { ClientInput } from '../input.ts';
import type { Json } from '../json.ts';
import type { Marker } from '../marker.ts';
import type { AssistantPart, Usage } from '../message.ts';
import type { Principal } from '../principal.ts';
import type { PendingCalls, UnknownCalls } from '../thread/events.ts';
import { type Delegating, NOT_DELEGATING } from './delegating/state.ts';
import type { Evaluation } from './evaluation-events.ts';
import type {
  EndStatus,
  EventOf,
  Failure,
  ModelCall,
  Origin,
  Recollection,
  Relayed,
  Resolution,
  Runner,
  StepEndStatus,
  StepKind,
  StepScheduled,
  StepStarted,
  WaitEnded,
  WaitingStatus,
  WaitReason,
} from './events.ts';
import type { Delivery, HookName } from './hook-events.ts';
import type { Heritage } from './inheriting/heritage.ts';
import type { PlanStep } from './plan.ts';

export const RUN_STATUSES = [
  'queued',
  'running',
  'waiting_input',
  'waiting_external',
  'success',
  'failed',
  'cancelled',
] as const satisfies ('queued' | 'running' | WaitingStatus | EndStatus)[];
export type RunStatus = (typeof RUN_STATUSES)[number];

export type StepStatus = 'pending' | 'running' | 'waiting' | StepEndStatus;

export type Attempt = Readonly<{
  attempt: number;
  status: 'failed' | 'interrupted';
  startedAt: string;
  endedAt: string;
  error: Failure;
  modelCall?: ModelCall;
  fallback?: number;
  retry?: { afterMs?: number };
}>;

export type Call = Readonly<{
  /** The model's id for it. A node's call has none. */
  id?: string;
  calledAs: string;
  runner?: Runner;
  /** What the model, or an approver's edit, asked for. The step's `input` is this as the schema parsed it. */
  proposed: Json;
  /** Whether the step's `input` is parsed and final. */
  checked: boolean;
  /** Which of its loop's equal calls this is, from 1. */
  ordinal: number;
  approved: boolean;
  /** A person knows that it may already have taken effect, and said to run it. */
  cleared: boolean;
  idempotencyKey?: string;
}>;

export type Loop = Readonly<{
  instructions?: string;
  memory?: Recollection;
  /** What the user's memory function wrote for the model. */
  notes?: readonly string[];
  delegates?: Readonly<Record<string, string>>;
  subAgent?: StepStarted['subAgent'];
  turns: number;
  calls: number;
  spent: Spending;
  equalCalls: PersistentMap<string, number>;
}>;

export type Step = Readonly<{
  path: string;
  kind: StepKind;
  name: string;
  /** Its place among all the run's steps, from 1, in the order they were scheduled. */
  sequence: number;
  status: StepStatus;
  /** How often it has started. */
  attempt: number;
  /** Attempts that ended without ending the step. */
  setbacks: readonly Attempt[];
  /** Attempts whose outcome a worker reported, in time or late. */
  reported: readonly number[];
  waitCount: number;
  scheduledAt: string;
  startedAt?: string;
  endedAt?: string;
  input?: Json;
  inputFrom?: string;
  output?: Json;
  outputAs?: StepScheduled['outputAs'];
  error?: Failure;
  tries?: number;
  children: List<string>;
  /** Of a node whose edges have been followed: the nodes that they led to. */
  taken?: readonly string[];
  call?: Call;
  /** The scopes that its tool requires, if any. */
  requiredScopes?: readonly string[];
  loop?: Loop;
  summarizes?: StepScheduled['summarizes'];
  group?: StepStarted['group'];
  delegation?: { id: string; route: Route; taskId?: string };
  modelCall?: ModelCall;
  parts?: AssistantPart[];
  /** Its outcome is taken from the run's source: nothing ran, and it cost nothing. */
  inherited?: true;
  /** Of a retry: the place, in the run's heritage, of the step that this one does again. */
  redoes?: number;
}>;

/** What is going on within a step that has children, or within the graph itself, while that is open. */
export type Frame = Readonly<{
  isGraph: boolean;
  open: PersistentSet<string>;
  /** Of a graph: nodes that have ended, and whose edges are still to be followed. */
  ended: List<string>;
  /** Of a graph: the keys of nodes whose predecessors have all been followed. */
  decidable: List<string>;
  /** Of a graph: nodes that gave an output, and from which no edge was taken. */
  last: List<string>;
  map?: NonNullable<StepStarted['map']> & { unstarted: number; failedItem?: string };
  /** How many more members must succeed, and how many more may fail. */
  group?: { needed: number; spare: number };
  /** It only holds another agent's questions, from which nothing follows. */
  isPassive?: true;
}>;

export type StepStop = Readonly<{ error: Failure; sparesEffects: boolean }>;

export type Wait = Readonly<{
  id: string;
  path: string;
  reason: WaitReason;
  openedAt: string;
  message?: string;
  question?: Question;
  relayed?: Relayed;
  expiresAt?: string;
  approverScope?: string;
  /** The call as it stood when the wait was opened. */
  input?: Json;
  end?: {
    at: string;
    /** The run's version just before. */
    version: number;
    resolution: Resolution;
    answeredBy?: string;
    messageId?: string;
    decision?: WaitEnded['decision'];
    payload?: Json;
  };
}>;

export type Outcome = Readonly<{ status: EndStatus; output?: Json; error?: Failure }>;

/** The collections are persistent, so that folding an event never copies the steps. */
export type Run = Readonly<{
  id: string;
  version: number;
  status: 'new' | 'alias' | 'erased' | RunStatus;
  aliasOf?: string;
  origin: Origin;
  principal: Principal;
  input: Json;
  /** The input as the graph gets it. */
  flowInput: Json;
  client: ClientInput;
  /** Of a retry or a fork. */
  heritage?: Heritage;
  createdAt: string;
  startedAt?: string;
  endedAt?: string;
  updatedAt: string;
  /** A run with no thread needs no turn. A deferred call runs `aside`: it only gives its thread the outcome. */
  turn: 'none' | 'aside' | 'wanted' | 'awaited' | 'held';
  /** Its thread has called it up. Nothing takes that back, so word that it must wait is stale from then on. */
  wasOffered: boolean;
  /** The last message of the history that the run answers. */
  head: number;
  /** The claim's number, which rises with each claim and fences out the workers before. */
  attempt: number;
  /** Who made that claim, and who holds the run now: nobody, once the claim is given back. */
  claimedBy: string | null;
  workerId: string | null;
  /** Claims in a row that were lost without the run getting anywhere. */
  crashes: number;
  steps: PersistentMap<string, Step>;
  /** Steps that a worker must review or start. */
  ready: OrderedSet<string>;
  /** The model turns among them, so that `next` need not search a wide map's steps for one. */
  readyTurns: OrderedSet<string>;
  /** Model and tool steps that have started and not ended. */
  executing: PersistentSet<string>;
  /** By path, as are the two after it. */
  frames: PersistentMap<string, Frame>;
  deadlines: PersistentMap<string, string>;
  stops: PersistentMap<string, StepStop>;
  /** About how many characters its steps have recorded. */
  size: number;
  /** A decision was cut short, and the rest of it is owed. */
  hasYielded: boolean;
  /** Steps, and ROOT, of which `next` must ask what follows. This is what keeps `next` incremental. */
  unsettled: OrderedSet<string>;
  waits: PersistentMap<string, Wait>;
  openWaits: OrderedSet<string>;
  delegating: Delegating;
  sharedState: Json | undefined;
  plan?: PlanStep[];
  unknownCalls: UnknownCalls;
  pendingCalls: PendingCalls;
  /** Deferred calls that may not have their own runs yet. */
  toHandOver: readonly EventOf<'CallDeferred'>[];
  hooks: readonly HookName[];
  /** The calls of hooks that it owes. */
  deliveries: PersistentMap<string, Delivery>;
  /** Its scores and ratings. */
  evaluations: PersistentMap<string, Evaluation>;
  usage: Usage;
  /** By its own model calls. */
  spent: Spending;
  stop?: Outcome & { error: Failure };
  outcome?: Outcome;
  /** When its erasure began. From then on it is shown to nobody, though it may still be stopping. */
  erasedAt?: string;
  marker?: Marker;
}>;

/** The path of the graph itself, which is the parent of its nodes. */
export const ROOT = '';

/** It has every key, so that all states have one shape, which makes them several times cheaper to copy. */
export const initial: Run = {
  id: '',
  version: 0,
  status: 'new',
  origin: {
    runId: '',
    agentCode: '',
    definitionChecksum: '',
    triggerType: 'api',
    traceId: '',
    keySeed: '',
    requestDigest: '',
  },
  principal: { id: '', roles: [], scopes: [], attributes: {} },
  input: null,
  flowInput: null,
  client: {},
  heritage: undefined,
  createdAt: '',
  updatedAt: '',
  turn: 'none',
  wasOffered: false,
  head: 0,
  attempt: 0,
  claimedBy: null,
  workerId: null,
  crashes: 0,
  steps: PersistentMap(),
  ready: OrderedSet(),
  readyTurns: OrderedSet(),
  executing: PersistentSet(),
  frames: PersistentMap(),
  deadlines: PersistentMap(),
  stops: PersistentMap(),
  size: 0,
  hasYielded: false,
  unsettled: OrderedSet(),
  waits: PersistentMap(),
  openWaits: OrderedSet(),
  delegating: NOT_DELEGATING,
  sharedState: undefined,
  plan: undefined,
  unknownCalls: {},
  pendingCalls: {},
  toHandOver: [],
  hooks: [],
  deliveries: PersistentMap(),
  evaluations: PersistentMap(),
  usage: {},
  spent: NOTHING_SPENT,
  aliasOf: undefined,
  startedAt: undefined,
  endedAt: undefined,
  stop: undefined,
  outcome: undefined,
  erasedAt: undefined,
  marker: undefined,
};

export const hasEnded = ({ status }: Run): boolean =>
  status === 'success' || status === 'failed' || status === 'cancelled' || status === 'erased';

/** An erased run keeps the status that it ended with. */
export const shownStatus = ({ status, outcome }: Run): RunStatus =>
  (status === 'erased' ? outcome?.status : status) as RunStatus;

/** Whether only a person can move it on, if anything can. */
export const isAtRest = (run: Run): boolean => hasEnded(run) || run.status === 'waiting_input';

/** The thread whose messages its models are shown. */
export const threadReadBy = ({ origin }: Run): string | undefined => origin.threadId ?? origin.history?.threadId;

export const parentOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf('/'), 0));

export const keyOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export const pathIn = (parent: string, key: string | number): string =>
  parent === ROOT ? `${key}` : `${parent}/${key}`;

/** From the parent up to ROOT. */
export function* pathsAbove(path: string): Generator<string> {
  for (let above = path; above !== ROOT; yield above) above = parentOf(above);
}

export function stepAt(run: Run, path: string): Step {
  const step = run.steps.get(path);
  if (!step) throw new Error(`Run ${run.id} has no step ${path}.`);
  return step;
}

export function waitOf(run: Run, waitId: string): Wait {
  const wait = run.waits.get(waitId);
  if (!wait) throw new Error(`Run ${run.id} has no wait ${waitId}.`);
  return wait;
}

/** In the order of their calls. */
export const openWaitsOf = (run: Run): Wait[] =>
  run.openWaits
    .toArray()
    .map((id) => waitOf(run, id))
    .sort((one, other) => stepAt(run, one.path).sequence - stepAt(run, other.path).sequence);

export const needsPerson = ({ reason }: Wait): boolean =>
  reason !== 'retry' && reason !== 'sleep' && reason !== 'delegation';

/** Whether the graph goes on from it as from a success. A question that was passed over gives what came with the answer. */
export const gaveOutput = ({ status, attempt }: Step): boolean =>
  status === 'success' || (status === 'skipped' && attempt > 0);

/** Whether the step's last attempt was cut off, so that nobody saw how it ended. */
export function wasInterrupted(step: Step): boolean {
  const last = step.setbacks.at(-1);
  return last?.status === 'interrupted' && last.attempt === step.attempt;
}
