import type { PeerAnswer, Route } from '../../delegation/events.ts';
import type { Json } from '../../json.ts';

export type StepDelegated = {
  type: 'StepDelegated';
  path: string;
  delegationId: string;
  route: Route;
  requestTimeoutMs: number;
  expiresAt: string;
  /** What the agent is sent, where that is not the step's input. */
  content?: { input: Json };
};

export type DelegatingEvent =
  | StepDelegated
  /** The step asks what an open delegation already asks, and shares its outcome. */
  | { type: 'DelegationJoined'; path: string; delegationId: string }
  | { type: 'DelegationReported'; delegationId: string; revision: number; taskId?: string; settled?: true }
  | (Omit<PeerAnswer, 'payload'> & { type: 'AnswerRelayed'; delegationId: string; content: { payload?: Json } })
  | { type: 'ErrandsDone'; numbers: number[] };
