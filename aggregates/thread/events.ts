import type { Json } from '../json.ts';
import type { Message } from '../message.ts';
import type { Owner } from '../principal.ts';

/** Calls whose outcome nobody knows: the digest of the tool and its input, and the idempotency key it ran with. */
export type UnknownCalls = Record<string, string>;

/** Messages are numbered from 1 in the order they were recorded, across branches. 0 is the start of the thread. */
export type Addition = {
  runId: string;
  /** The message that the first new one follows. */
  parentSequence: number;
  firstSequence: number;
};

export type ThreadEvent = { at: string } & (
  | { type: 'ThreadOpened'; threadId: string; owner: Owner; agentCode: string }
  | { type: 'TurnQueued'; runId: string; replaces: boolean }
  | ({ type: 'TurnGranted'; content: { messages: Message[] } } & Addition)
  | ({ type: 'TurnEnded'; unknownCalls?: UnknownCalls; content: { messages: Message[]; state?: Json } } & Addition)
  | { type: 'TurnWithdrawn'; runId: string }
);
