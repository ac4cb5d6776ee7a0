import { z } from 'zod';
import { MessageId } from './identifiers.ts';
import { asText, isJsonObject, type Json, type JsonObject } from './json.ts';
import { ContentPart, type Message } from './message.ts';
import type { OfferedTool } from './model-request.ts';

export const InputMessage = z.object({
  id: MessageId.optional(),
  role: z.enum(['user', 'assistant', 'system', 'developer', 'tool']),
  content: z.union([z.string(), z.array(ContentPart)]).default(''),
});
export type InputMessage = z.infer<typeof InputMessage>;

export type ContextEntry = { description: string; value: string };

/** What a front end sends beside its messages. */
export type ClientInput = { state?: Json; tools?: OfferedTool[]; context?: ContextEntry[]; forwardedProps?: Json };

export const isConversation = (input: Json): input is JsonObject & { messages: InputMessage[] } =>
  isJsonObject(input) && Array.isArray(input.messages);

export const plainText = (content: InputMessage['content']): string =>
  typeof content === 'string' ? content : content.map((part) => (part.type === 'text' ? part.text : '')).join('');

function promptOf(input: Json): string {
  if (!isJsonObject(input) || Object.keys(input).length !== 1) return asText(input);
  const text = input.message ?? input.prompt;
  return typeof text === 'string' ? text : asText(input);
}

/** What was asked, as text: the last user message of a conversation, or else the input itself. */
export function questionOf(input: Json): string {
  const messages = messagesIn(input);
  return messages ? plainText(messages.findLast(({ role }) => role === 'user')?.content ?? '') : promptOf(input);
}

const Messages = z.array(InputMessage);

/** In a step's output or an event's payload, `messages` may be anything. */
const messagesIn = (input: Json): InputMessage[] | undefined =>
  isConversation(input) ? Messages.safeParse(input.messages).data : undefined;

/** What the person said, if the input is one message of theirs and nothing more. */
export function soleQuestionOf(input: Json): InputMessage['content'] | undefined {
  const [message, another] = (isJsonObject(input) && Object.keys(input).length === 1 && messagesIn(input)) || [];
  return message?.role === 'user' && message.content.length > 0 && !another ? message.content : undefined;
}

/** A node's input as messages. The wire contract takes `messages`, or else `prompt`, whatever stands beside them. */
export function nodeMessages(idPrefix: string, input: Json): Message[] {
  const messages = messagesIn(input)?.filter(({ role }) => role === 'user' || role === 'assistant');
  if (messages?.length) return openingMessages(idPrefix, { messages } as Json);
  return openingMessages(
    idPrefix,
    isJsonObject(input) && typeof input.prompt === 'string' ? input.prompt : promptOf(input),
  );
}

/** A run's input as the messages that open its turn. Whatever is not a list of messages is one user message. */
export function openingMessages(runId: string, input: Json): Message[] {
  const sent: InputMessage[] = messagesIn(input) ?? [{ role: 'user', content: promptOf(input) }];
  return sent.map(({ id, role, content }, index) => {
    const messageId = id ?? `${runId}:input-${index + 1}`;
    return role === 'assistant'
      ? { id: messageId, role, parts: [{ type: 'text', text: plainText(content) }], imported: true }
      : { id: messageId, role: 'user', content };
  });
}
