import type { Json } from '../json.ts';
import type { Message } from '../message.ts';
import type { Owner } from '../principal.ts';

/** Calls whose outcome nobody knows: the digest of the tool and its input, and the idempotency key it ran with. */
export type UnknownCalls = Record<string, string>;

/** Calls that wait for someone else's approval: the digest of the tool and its input, and the run that holds it. */
export type PendingCalls = Record<string, string>;

/** Messages are numbered from 1 in the order they were recorded, across branches. 0 is the start of the thread. */
export type Addition = {
  runId: string;
  /** The message that the first new one follows. */
  parentSequence: number;
  firstSequence: number;
};

/** Stands for the line of messages that ends at `through`. */
export type Summary = { through: number; text: string };

/** A message without its id and its text. */
export type MessageFacts = {
  parentSequence: number;
  runId: string;
  at: string;
  role: Message['role'];
  failed?: boolean;
  imported?: true;
};

/** All that is kept of an erased thread. Retention leaves `requestedBy` out. */
export type Remains = {
  threadId: string;
  owner: Owner;
  agentCode: string;
  messageCount: number;
  /** In the order of their sequences. */
  messages?: MessageFacts[];
  createdAt: string;
  updatedAt: string;
  erasedAt: string;
  requestedBy?: string;
};

export type ThreadEvent = { at: string } & (
  | { type: 'ThreadOpened'; threadId: string; owner: Owner; agentCode: string }
  | { type: 'TurnQueued'; runId: string; replaces: boolean }
  | ({ type: 'TurnGranted'; content: { messages: Message[] } } & Addition)
  | ({ type: 'TurnEnded'; unknownCalls?: UnknownCalls; content: { messages: Message[]; state?: Json } } & Addition)
  | { type: 'SummaryRecorded'; runId: string; through: number; content: { text: string } }
  | { type: 'TurnWithdrawn'; runId: string }
  | { type: 'CallDeferred'; runId: string; digests: string[] }
  /** `doubts` take the place of what the thread has in `unknownCalls` for that call, once the outcome joins. */
  | { type: 'CallSettled'; runId: string; doubts: UnknownCalls; content: { message: Message } }
  | ({ type: 'OutcomeJoined'; content: { messages: Message[] } } & Addition)
  /** The tombstone. */
  | { type: 'ThreadErasureRequested'; remains: Remains }
  /** The marker. It names its own version, because the events before it are deleted. */
  | { type: 'ThreadErased'; version: number; remains: Remains; unfinishedRuns: string[] }
  /** The events before the marker have been deleted. */
  | { type: 'ThreadPurged' }
);
