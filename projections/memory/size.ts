import type { Message, ToolMessage } from '../../aggregates/message.ts';
import { MAX_BYTES_PER_UNIT } from '../../aggregates/text.ts';
import { memoized } from '../memoized.ts';

/** No tokenizer fits every model. This is about right for JSON, Chinese and Japanese, and too many for English. */
export const BYTES_PER_TOKEN = 3;
const TOKENS_PER_MESSAGE = 4;
const TOKENS_PER_ATTACHMENT = 1500;

const cuts = new WeakMap<ToolMessage, { maxBytes: number; message: ToolMessage }>();
const estimates = new WeakMap<Message, number>();

/** As much of the text as fits, in whole characters. */
export function firstBytes(text: string, maxBytes: number): string {
  if (text.length * MAX_BYTES_PER_UNIT <= maxBytes) return text;
  return text.slice(0, new TextEncoder().encodeInto(text.slice(0, maxBytes + 1), new Uint8Array(maxBytes)).read);
}

function cut(message: ToolMessage, maxBytes: number): ToolMessage {
  const { content } = message;
  const kept = firstBytes(content, maxBytes);
  if (kept.length === content.length) return message;
  const note = `[Cut: this is the first ${kept.length} of ${content.length} characters. For the rest, ask for a smaller part.]`;
  return { ...message, content: `${kept}\n${note}` };
}

/** The same cut comes back on every turn, so that it is hashed and converted once. */
export function asSeen(message: Message, maxBytes: number): Message {
  if (message.role !== 'tool' || message.content.length * MAX_BYTES_PER_UNIT <= maxBytes) return message;
  if (cuts.get(message)?.maxBytes !== maxBytes) cuts.delete(message);
  return memoized(cuts, message, () => ({ maxBytes, message: cut(message, maxBytes) })).message;
}

const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);

function partTokens(message: Message): number[] {
  if (message.role === 'assistant') {
    return message.parts.map((part) => tokensIn(part.type === 'call' ? part.name + part.arguments : part.text));
  }
  if (message.role === 'tool') {
    return [tokensIn(message.content), (message.attachments?.length ?? 0) * TOKENS_PER_ATTACHMENT];
  }
  if (typeof message.content === 'string') return [tokensIn(message.content)];
  return message.content.map((part) => (part.type === 'text' ? tokensIn(part.text) : TOKENS_PER_ATTACHMENT));
}

const estimate = (message: Message): number =>
  partTokens(message).reduce((sum, each) => sum + each, TOKENS_PER_MESSAGE);

/** An estimate, of the messages as a model sees them. Requests are rebuilt with it, so it must never change. */
export function tokensOf(messages: readonly Message[], resultBytes: number): number {
  let tokens = 0;
  for (const message of messages) {
    const seen = asSeen(message, resultBytes);
    tokens += memoized(estimates, seen, estimate);
  }
  return tokens;
}
