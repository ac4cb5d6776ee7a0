import type { Failure } from '../failure.ts';
import type { Json } from '../json.ts';
import type { Marker } from '../marker.ts';
import type { Principal } from '../principal.ts';
import { unknownEvent } from '../stored-event.ts';
import type {
  DelegationErased,
  DelegationEvent,
  ExchangeKind,
  PeerAnswer,
  PeerQuestion,
  Request,
  SettledStatus,
  Times,
} from './events.ts';

export type DelegationStatus = 'pending' | 'accepted' | 'input_required' | SettledStatus;

export type Settlement = { status: SettledStatus; output?: Json; error?: Failure };

/** An `answer` carries the first of the unsent answers, so that sending it again is sending the same message. */
type Exchange = Readonly<{ kind: ExchangeKind; workerId: string }>;

export type Delegation = Readonly<
  Times & {
    id: string;
    version: number;
    status: 'new' | DelegationStatus;
    request: Request;
    /** On whose behalf the work is done. */
    principal: Principal;
    input: Json;
    taskId?: string;
    contextId?: string;
    /** Whether the peer has agreed to call back. */
    pushes: boolean;
    /** How many exchanges have begun, and the one that is under way. */
    exchanges: number;
    exchange?: Exchange;
    /** Exchanges in a row that failed, and why the last one did. */
    failures: number;
    lastError?: string;
    /** When the next exchange is due. */
    nextAt: string;
    /** A change was announced after the last exchange began. */
    isStale: boolean;
    /** When the task was last handed something to work on. */
    workingSince: string;
    questions: readonly PeerQuestion[];
    unsentAnswers: readonly PeerAnswer[];
    /** Makes the id of the next message that carries an answer. */
    answersSent: number;
    settlement?: Settlement;
    owesCancel: boolean;
    /** Rises with each change that the parent must hear of, and `informed` follows it. */
    revision: number;
    informed: number;
    erasedAt?: string;
    marker?: Marker;
  }
>;

export const initial: Delegation = {
  id: '',
  version: 0,
  status: 'new',
  request: {
    delegationId: '',
    parentRunId: '',
    parentPath: '',
    sourceAgent: '',
    traceId: '',
    chain: [],
    route: { agentCode: '', selectionReason: '' },
    messageSeed: '',
    requestTimeoutMs: 0,
    expiresAt: '',
  },
  principal: { id: '', roles: [], scopes: [], attributes: {} },
  input: null,
  createdAt: '',
  pushes: false,
  exchanges: 0,
  failures: 0,
  nextAt: '',
  isStale: false,
  workingSince: '',
  questions: [],
  unsentAnswers: [],
  answersSent: 0,
  owesCancel: false,
  revision: 0,
  informed: 0,
};

const asking = (delegation: Delegation, questions: readonly PeerQuestion[], at: string): Delegation => ({
  ...delegation,
  status: questions.length > 0 ? 'input_required' : 'accepted',
  questions,
  workingSince: at,
  revision: delegation.revision + 1,
});

/** It takes nothing from the state before, of which a reader may have seen all, some or none. */
function erased(event: DelegationErased & { at: string }): Delegation {
  const { at, version, request, principal, status, errorCode, taskId, exchanges, owesCancel, times } = event;
  return {
    ...initial,
    ...times,
    id: request.delegationId,
    version,
    status,
    request,
    principal: { ...principal, attributes: {} },
    taskId,
    exchanges,
    nextAt: at,
    settlement: { status, error: errorCode && { code: errorCode, message: '' } },
    owesCancel,
    erasedAt: at,
    marker: { version, purged: false },
  };
}

export function evolve(before: Delegation, event: DelegationEvent): Delegation {
  const delegation: Delegation = { ...before, version: before.version + 1 };
  const { at } = event;
  switch (event.type) {
    case 'DelegationRequested': {
      const { type: _type, at: _at, principal, content, ...request } = event;
      return {
        ...delegation,
        id: request.delegationId,
        status: 'pending',
        request,
        principal: { ...principal, attributes: content.attributes },
        input: content.input,
        createdAt: at,
        nextAt: at,
        workingSince: at,
      };
    }
    case 'ExchangeBegun': {
      const { kind, workerId, number } = event;
      return { ...delegation, exchanges: number, exchange: { kind, workerId }, isStale: false };
    }
    case 'ExchangeEnded': {
      const sent = event.failed || before.exchange?.kind !== 'answer' ? 0 : 1;
      return {
        ...delegation,
        exchange: undefined,
        nextAt: event.nextAt,
        failures: event.failed ? before.failures + 1 : 0,
        lastError: event.content?.error,
        unsentAnswers: before.unsentAnswers.slice(sent),
        answersSent: before.answersSent + sent,
      };
    }
    case 'DelegationAccepted': {
      const { taskId, contextId, pushes } = event;
      const status = before.status === 'pending' ? 'accepted' : before.status;
      return { ...delegation, status, taskId, contextId, pushes, acceptedAt: at };
    }
    case 'QuestionsChanged':
      return asking(delegation, event.content.questions, at);
    case 'AnswerTaken': {
      const { questionId, resolution, by, content } = event;
      const open = before.questions.filter(({ id }) => id !== questionId);
      const unsentAnswers = [...before.unsentAnswers, { questionId, resolution, by, ...content }];
      return { ...asking(delegation, open, at), unsentAnswers, nextAt: at };
    }
    case 'PollRequested':
      return { ...delegation, isStale: true, nextAt: at };
    case 'DelegationSettled': {
      const { status, errorCode, owesCancel = false, content } = event;
      const error = errorCode && { code: errorCode, message: content.error ?? '' };
      return {
        ...delegation,
        status,
        settledAt: at,
        settlement: { status, output: content.output, error },
        owesCancel,
        failures: 0,
        nextAt: at,
        questions: [],
        unsentAnswers: [],
        revision: before.revision + 1,
      };
    }
    case 'CancelEnded': {
      // Only now is it known what a local child has spent.
      const isNews = !before.request.route.endpoint && !before.marker;
      return { ...delegation, exchange: undefined, owesCancel: false, revision: before.revision + Number(isNews) };
    }
    case 'ParentInformed':
      return { ...delegation, informed: event.revision };
    case 'DelegationErased':
      return erased(event);
    case 'DelegationPurged':
      return { ...delegation, marker: before.marker && { ...before.marker, purged: true } };
    default:
      return unknownEvent(event);
  }
}
