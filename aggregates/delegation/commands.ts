import type { Json } from '../json.ts';
import type { Principal } from '../principal.ts';
import type { PeerAnswer, PeerQuestion, Request } from './events.ts';
import type { Settlement } from './state.ts';

/** How the peer's task stands: ended, waiting for these answers or, with neither, at work. */
export type TaskReport = {
  /** A peer may answer with a message, and make no task. */
  taskId?: string;
  contextId?: string;
  pushes?: boolean;
  questions?: PeerQuestion[];
  settlement?: Settlement;
  /** Of a callback: the task has changed, and only a poll can tell all of it. */
  needsPoll?: true;
};

export type ExchangeResult =
  | { task: TaskReport }
  /** `lasting` means that the same request would fail again. */
  | { error: string; lasting: boolean; retryAfterMs?: number };

export type OuterCommand =
  | { type: 'RequestDelegation'; request: Request; principal: Principal; input: Json }
  /** `from` is the worker whose exchange the sender has judged dead. */
  | { type: 'BeginExchange'; number: number; workerId: string; from: string | null }
  | { type: 'EndExchange'; number: number; result: ExchangeResult }
  | { type: 'TakeCallback'; task: TaskReport }
  | { type: 'TakeAnswer'; answer: PeerAnswer }
  | { type: 'CancelDelegation'; reason: string }
  | { type: 'ExpireDelegation' }
  | { type: 'RecordInformed'; revision: number }
  | { type: 'EraseDelegation' }
  | { type: 'RecordPurge' };

export type DelegationCommand = OuterCommand & { at: string };

export type CommandOf<Type extends DelegationCommand['type']> = Extract<DelegationCommand, { type: Type }>;
