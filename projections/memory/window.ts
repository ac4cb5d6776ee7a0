import type { AgentLoopConfig } from '../../aggregates/definition/definition.ts';
import { callsOf, type Message, textOf } from '../../aggregates/message.ts';
import { currentTurn, earlierHead, type History, messagesIn, type Said, turnsBack } from './history.ts';
import { tokensOf } from './size.ts';

/** What is left of a window. */
export class Room {
  private messages: number;
  private tokens: number;
  private readonly resultBytes: number;

  constructor({ memory, toolResultSeenBytes }: AgentLoopConfig, share = 1) {
    this.messages = (memory?.messages ?? Number.POSITIVE_INFINITY) * share;
    this.tokens = (memory?.tokens ?? Number.POSITIVE_INFINITY) * share;
    this.resultBytes = toolResultSeenBytes;
  }

  /** For what is shown whether it fits or not. */
  spend(messages: readonly Message[], maxTokens = Number.POSITIVE_INFINITY): this {
    this.messages -= messages.length;
    this.tokens -= Math.min(tokensOf(messages, this.resultBytes), maxTokens);
    return this;
  }

  /** Takes the messages if they all fit. */
  admits(turn: readonly Said[]): boolean {
    const tokens = tokensOf(messagesIn(turn), this.resultBytes);
    if (turn.length > this.messages || tokens > this.tokens) return false;
    this.messages -= turn.length;
    this.tokens -= tokens;
    return true;
  }
}

const isWords = ({ message }: Said): boolean =>
  message.role === 'user' ||
  (message.role === 'assistant' && callsOf(message.parts).length === 0 && textOf(message.parts) !== '');

/** The current turn, and the newest earlier ones that fit, back to `after`. `replies` are the run's own so far. */
export function windowOf(history: History, config: AgentLoopConfig, replies: readonly Message[], after = 0): Said[] {
  const { messages, tokens = 0, summarize, recall } = config.memory ?? {};
  const current = currentTurn(history);
  const room = new Room(config).spend(messagesIn(current));
  // What was summarized or recalled was chosen at the run's start, so that window must not move. Any other gives way
  // to the replies, but not wholly: a large result must not make the model forget what it is talking about.
  if (!summarize && !recall) room.spend(replies, tokens / 2);
  const turns = [current];
  for (const turn of turnsBack(history, earlierHead(current), after)) {
    if (room.admits(turn)) {
      turns.push(turn);
      continue;
    }
    // Nor must it do so a turn later: the question and the answer are kept without the calls between them.
    const words = messages === undefined ? turn.filter(isWords) : [];
    if (words.length === 0 || !room.admits(words)) break;
    turns.push(words);
  }
  return turns.reverse().flat();
}
