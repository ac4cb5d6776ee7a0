import type { Route } from '../agent/route.ts';
import type { Question } from '../definition/definition.ts';
import type { ErrorCode } from '../failure.ts';
import type { Json, JsonObject } from '../json.ts';
import type { Principal } from '../principal.ts';

export type SettledStatus = 'succeeded' | 'failed' | 'cancelled' | 'timed_out';

export type { Route };

/** What is fixed when a delegation is requested. */
export type Request = {
  delegationId: string;
  parentRunId: string;
  parentPath: string;
  threadId?: string;
  sourceAgent: string;
  traceId: string;
  /** The span under which the peer's work belongs. */
  traceparent?: string;
  /** The agents that the work has passed through, ending with the source. */
  chain: string[];
  route: Route;
  /** The ids that the peer is sent derive from this, so they are the same on every try. */
  messageSeed: string;
  /** The step of its group, if it is a member of one. */
  groupPath?: string;
  /** For each request to the peer. */
  requestTimeoutMs: number;
  expiresAt: string;
};

type Identity = Omit<Principal, 'attributes'>;

/** Something that the peer's task waits for a person to answer. */
export type PeerQuestion = {
  /** The peer's own id for it. */
  id: string;
  reason: 'tool_call' | 'tool_outcome_unknown' | 'input_required';
  message?: string;
  tool?: string;
  input?: Json;
  question?: Question;
  approverScope?: string;
};

export type PeerAnswer = { questionId: string; resolution: 'resolved' | 'cancelled'; by: Identity; payload?: Json };

/** One request to the peer. */
export type ExchangeKind = 'send' | 'answer' | 'poll' | 'cancel';

export type Times = { createdAt: string; acceptedAt?: string; settledAt?: string };

/** The marker. It keeps what a cancel that is still owed needs. */
export type DelegationErased = {
  type: 'DelegationErased';
  version: number;
  request: Request;
  principal: Identity;
  status: SettledStatus;
  errorCode?: ErrorCode;
  taskId?: string;
  exchanges: number;
  owesCancel: boolean;
  times: Times;
};

export type DelegationEvent = { at: string } & (
  | (Request & { type: 'DelegationRequested'; principal: Identity; content: { input: Json; attributes: JsonObject } })
  /** One worker talks to the peer at a time. `number` rises with each exchange. */
  | { type: 'ExchangeBegun'; number: number; kind: ExchangeKind; workerId: string }
  | { type: 'ExchangeEnded'; nextAt: string; failed?: true; content?: { error: string } }
  | { type: 'DelegationAccepted'; taskId: string; contextId?: string; pushes: boolean }
  /** What the task waits for now. None means that it works again. */
  | { type: 'QuestionsChanged'; content: { questions: PeerQuestion[] } }
  | (Omit<PeerAnswer, 'payload'> & { type: 'AnswerTaken'; content: { payload?: Json } })
  /** The peer said that the task has changed. Only a poll is sure to tell how it stands now. */
  | { type: 'PollRequested' }
  | {
      type: 'DelegationSettled';
      status: SettledStatus;
      errorCode?: ErrorCode;
      /** The peer may still be at work, and must be told to stop. */
      owesCancel?: true;
      content: { output?: Json; error?: string };
    }
  | { type: 'CancelEnded'; delivered: boolean }
  | { type: 'ParentInformed'; revision: number }
  | DelegationErased
  | { type: 'DelegationPurged' }
);
