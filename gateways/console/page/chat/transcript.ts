import type { Content, Schema } from '../api/shapes.ts';
import type { Asked } from '../inbox/question.tsx';
import { textOf } from '../parts/format.ts';

/** Of a call, `text` is its arguments. */
export type Entry = { id: string; role: string; text: string; tool?: string; result?: string };

type Message = {
  id: string;
  role: string;
  content?: Content;
  toolCallId?: string;
  toolCalls?: { id: string; function: { name: string; arguments: string } }[];
};

type Interrupt = {
  id: string;
  reason: string;
  message?: string;
  responseSchema?: Schema;
  metadata?: { tool?: string; input?: unknown; proposedInput?: unknown };
};

/** The AG-UI events that change what the chat shows. */
export type AguiEvent = { subagentRunId?: string } & (
  | { type: 'MESSAGES_SNAPSHOT'; messages: Message[] }
  | { type: 'TEXT_MESSAGE_CONTENT' | 'REASONING_MESSAGE_CONTENT'; messageId: string; delta: string }
  | { type: 'TOOL_CALL_START'; toolCallId: string; toolCallName: string }
  | { type: 'TOOL_CALL_ARGS'; toolCallId: string; delta: string }
  | { type: 'TOOL_CALL_RESULT'; toolCallId: string; content: string }
  | { type: 'RUN_FINISHED'; outcome?: { interrupts?: Interrupt[] } }
  | { type: 'RUN_ERROR'; message: string }
);

/** `hasEnded` says whether the latest stream has had its last event. */
export type Transcript = { entries: Entry[]; questions: Asked[]; failure?: string; hasEnded?: boolean };

function entriesOf(messages: Message[]): Entry[] {
  const results = new Map(messages.map(({ toolCallId, content }) => [toolCallId, textOf(content)]));
  return messages.flatMap(({ id, role, content, toolCalls = [] }) => [
    ...(role !== 'tool' && content ? [{ id, role, text: textOf(content) }] : []),
    ...toolCalls.map((call) => ({
      id: call.id,
      role: 'call',
      tool: call.function.name,
      text: call.function.arguments,
      result: results.get(call.id),
    })),
  ]);
}

const askedOf = ({ id, reason, message, responseSchema, metadata }: Interrupt): Asked => ({
  interrupt_id: id,
  reason,
  message: message ?? null,
  response_schema: responseSchema ?? null,
  tool: metadata?.tool ?? null,
  input: metadata?.input,
  proposed_input: metadata?.proposedInput,
});

export function transcriptAfter(transcript: Transcript, event: AguiEvent): Transcript {
  const { entries } = transcript;
  function change(id: string, role: string, changes: (before: Entry) => Partial<Entry>): Transcript {
    const index = entries.findLastIndex((entry) => entry.id === id);
    const before = entries[index] ?? { id, role, text: '' };
    return {
      ...transcript,
      entries: entries.toSpliced(index < 0 ? entries.length : index, 1, { ...before, ...changes(before) }),
    };
  }
  // What a sub-agent says is no part of the conversation. Its steps are in the run.
  if (event.subagentRunId) return transcript;
  switch (event.type) {
    case 'MESSAGES_SNAPSHOT':
      return { ...transcript, entries: entriesOf(event.messages) };
    case 'TEXT_MESSAGE_CONTENT':
      return change(event.messageId, 'assistant', ({ text }) => ({ text: text + event.delta }));
    case 'REASONING_MESSAGE_CONTENT':
      return change(event.messageId, 'reasoning', ({ text }) => ({ text: text + event.delta }));
    case 'TOOL_CALL_START':
      return change(event.toolCallId, 'call', () => ({ tool: event.toolCallName, text: '' }));
    case 'TOOL_CALL_ARGS':
      return change(event.toolCallId, 'call', ({ text }) => ({ text: text + event.delta }));
    case 'TOOL_CALL_RESULT':
      return change(event.toolCallId, 'call', () => ({ result: event.content }));
    case 'RUN_FINISHED':
      return { entries, questions: event.outcome?.interrupts?.map(askedOf) ?? [], hasEnded: true };
    case 'RUN_ERROR':
      return { ...transcript, failure: event.message, hasEnded: true };
    default:
      return transcript;
  }
}
