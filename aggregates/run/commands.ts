import type { Definition } from '../definition/definition.ts';
import type { PeerQuestion, Route } from '../delegation/events.ts';
import type { Settlement } from '../delegation/state.ts';
import type { ClientInput } from '../input.ts';
import type { Json, JsonObject } from '../json.ts';
import type { AssistantPart } from '../message.ts';
import type { Owner, Principal } from '../principal.ts';
import type { PendingCalls, UnknownCalls } from '../thread/events.ts';
import type { SpendingReport } from './delegating/events.ts';
import type { Feedback, Score } from './evaluation-events.ts';
import type {
  Failure,
  ModelCall,
  Origin,
  Recollection,
  Resolution,
  RunEvent,
  StepEndStatus,
  WaitingStatus,
} from './events.ts';
import type { Bequest } from './inheriting/heritage.ts';
import type { Outcome, Step } from './state.ts';

/** What the approver is shown: the arguments as their schema parsed them, and why. */
export type Approval = { input: Json; message: string };

/** What the user's code said about a step. The worker gathers it; the Run decides. */
export type Verdict =
  | { ruling: 'refuse'; error: Failure }
  | {
      ruling: 'allow' | 'ask';
      /** The call as its schema parsed it. */
      input?: Json;
      /** Why a person is asked. */
      reason?: string;
      /** Whether today's code, too, says that the tool is safe to run twice. */
      mayRunAgain?: boolean;
      /** And that it changes nothing. */
      isReadOnly?: boolean;
      instructions?: string;
      memory?: Recollection;
      notes?: string[];
      delegates?: Record<string, string>;
      /** Of a step that delegates: to whom. */
      route?: Route;
      /** Of a `delegate` call: its task as the capability's schema wants it. */
      taskInput?: Json;
    };

export type StepOutcome = {
  status: Exclude<StepEndStatus, 'refused' | 'skipped' | 'deferred'>;
  output?: Json;
  parts?: AssistantPart[];
  error?: Failure;
  modelCall?: ModelCall;
  tries?: number;
  stateChanges?: JsonObject;
  /** Present when another attempt could succeed. */
  retry?: { afterMs?: number };
  /** Of a model that failed: the place of the next in the list, if there is one. */
  fallback?: number;
};

export type Answer = {
  waitId: string;
  resolution: Extract<Resolution, 'resolved' | 'cancelled'>;
  payload?: Json;
  messageId?: string;
};

/** A command from the worker that holds the claim with this number. */
export type Fenced = { workerId: string; claim: number };

export type OuterCommand =
  | {
      type: 'CreateRun';
      origin: Origin;
      principal: Principal;
      input: Json;
      flowInput?: Json;
      client: ClientInput;
      approval?: Approval;
      bequest?: Bequest;
    }
  | { type: 'AliasRun'; runId: string; aliasOf: string; owner: Owner; traceId: string }
  | { type: 'AwaitTurn' }
  | { type: 'OfferTurn' }
  | {
      type: 'TakeTurn';
      threadVersion: number;
      head: number;
      unknownCalls: UnknownCalls;
      pendingCalls?: PendingCalls;
      state?: Json;
    }
  /** `from` is the worker that the claimant believes to hold the run, and has judged dead. */
  | ({ type: 'ClaimRun'; from: string | null } & Fenced)
  | ({ type: 'ReleaseRun' } & Fenced)
  | ({ type: 'ReviewStep'; path: string; revision: Revision; verdict: Verdict } & Fenced)
  | ({ type: 'ReportOutcome'; path: string; attempt: number; outcome: StepOutcome } & Fenced)
  /** The one command that ends waits: with answers from a principal, and for every wait whose time is up. */
  | { type: 'EndWaits'; by?: Principal; answers: Answer[]; state?: Json }
  | { type: 'StopRun'; status: 'cancelled' | 'failed'; error: Failure; requestedBy?: string }
  | {
      type: 'ReportDelegation';
      delegationId: string;
      revision: number;
      taskId?: string;
      questions: readonly PeerQuestion[];
      settlement?: Settlement;
    }
  | { type: 'ReportSpending'; delegationId: string; report: SpendingReport }
  | { type: 'RecordErrands'; numbers: number[] }
  | { type: 'RecordHandOver'; runIds: string[] }
  | { type: 'StartHook'; id: string; attempt: number; workerId: string }
  | { type: 'EndHook'; id: string; attempt: number; delivered: boolean }
  | { type: 'ScoreRun'; score: Score }
  | { type: 'RateRun'; feedback: Feedback }
  | { type: 'ProceedRun' }
  | { type: 'EndRun' }
  | { type: 'EraseRun' }
  /** Erases the run only if it has no thread, and ended before `before`. */
  | { type: 'ExpireRun'; before: string }
  | { type: 'RecordPurge' };

/** What `next` sends, within the decision that an outer command began. */
export type InnerCommand =
  | { type: 'AdvanceSteps'; events: RunEvent[] }
  | { type: 'SuspendRun'; status: WaitingStatus }
  | { type: 'WakeRun' }
  | { type: 'YieldRun' }
  | { type: 'ConcludeRun'; outcome: Outcome; outputFrom?: string }
  | { type: 'EndRun' }
  | { type: 'EraseRun' };

/** Time comes in the command, and so does the definition that the run is pinned to. */
export type Envelope = { at: string; definition: Definition };

export type RunCommand = (OuterCommand | Exclude<InnerCommand, { type: 'AdvanceSteps' }>) & Envelope;

export type CommandOf<Type extends RunCommand['type']> = Extract<RunCommand, { type: Type }>;

export type Revision = Pick<Step, 'name' | 'attempt' | 'waitCount' | 'call'>;
