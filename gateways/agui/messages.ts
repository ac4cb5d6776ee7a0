import { type AGUIEvent, type Message as AguiMessage, EventType } from '@ag-ui/core';
import type { Message } from '../../aggregates/message.ts';
import { messageView } from '../../projections/views.ts';

/** What the client is known to hold, in its order. The translator keeps it up to date. */
export type Held = {
  messageIds: Set<string>;
  resultCallIds: Set<string>;
  /** Its system messages are not part of the thread, and a snapshot that left them out would remove them. */
  instructions: AguiMessage[];
};

export const reasoningId = (replyId: string): string => `${replyId}:reasoning`;

/** Reasoning is a message of its own in AG-UI. Its signatures stay on the server. */
export function toAgui(message: Message): AguiMessage[] {
  if (message.role === 'user') return [{ id: message.id, role: 'user', content: message.content }];
  if (message.role === 'tool') {
    return [{ id: message.id, role: 'tool', toolCallId: message.callId, content: message.content }];
  }
  const { id, content, reasoning, toolCalls } = messageView(message);
  const calls = toolCalls?.map(({ id, ...called }) => ({ id, type: 'function' as const, function: called }));
  return [
    ...(reasoning ? [{ id: reasoningId(id), role: 'reasoning' as const, content: reasoning }] : []),
    ...(content || calls ? [{ id, role: 'assistant' as const, content: content as string, toolCalls: calls }] : []),
  ];
}

/**
 * Snapshots that leave a client with exactly these messages. A client keeps its own order and adds what it lacks at the
 * end, so where that would give another order it is first cut back to the part that is right.
 */
export function snapshotsOf(messages: AguiMessage[], { messageIds, instructions }: Held): AGUIEvent[] {
  // The client itself keeps results beside their calls, and reasoning is never worth a redraw.
  const spoken = messages.filter(({ role }) => role === 'user' || role === 'assistant');
  const spokenIds = new Set(spoken.map(({ id }) => id));
  const firstWrong =
    spoken[[...messageIds].filter((id) => spokenIds.has(id)).findIndex((id, index) => id !== spoken[index]?.id)];
  const lists = firstWrong ? [messages.slice(0, messages.indexOf(firstWrong)), messages] : [messages];
  return lists.map((list) => ({ type: EventType.MESSAGES_SNAPSHOT, messages: [...instructions, ...list] }));
}
