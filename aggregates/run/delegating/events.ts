import type { Spending } from '../../cost.ts';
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

/** All that a local child and its own descendants had spent at that version. `isFinal` if they will spend no more. */
export type SpendingReport = { childVersion: number; spent: Spending; isFinal: boolean };

export type SpendingReported = SpendingReport & { type: 'SpendingReported'; delegationId: string };

export type DelegatingEvent =
  | StepDelegated
  /** The step asks what an open delegation already asks, and shares its outcome. */
  | { type: 'DelegationJoined'; path: string; delegationId: string }
  | { type: 'DelegationReported'; delegationId: string; revision: number; taskId?: string; settled?: true }
  | (Omit<PeerAnswer, 'payload'> & { type: 'AnswerRelayed'; delegationId: string; content: { payload?: Json } })
  | { type: 'ErrandsDone'; numbers: number[] };
