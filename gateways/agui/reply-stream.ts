import { type AGUIEvent, EventType } from '@ag-ui/core';
import { type AssistantPart, callsOf, textOf } from '../../aggregates/message.ts';
import type { LiveDelta } from '../../projections/ports.ts';
import { reasoningId } from './messages.ts';

/** One attempt at a reply, as AG-UI events. It remembers what was sent, so that the recorded reply adds only the rest. */
export class ReplyStream {
  private text = '';
  private reasoning = '';
  private isReasoning = false;
  private readonly calls = new Map<string, string>();

  constructor(readonly messageId: string) {}

  get sentReasoning(): boolean {
    return this.reasoning !== '';
  }

  get sentCalls(): boolean {
    return this.calls.size > 0;
  }

  get sentAnything(): boolean {
    return this.text !== '' || this.sentReasoning || this.sentCalls;
  }

  add(delta: LiveDelta): AGUIEvent[] {
    const { messageId } = this;
    if (delta.kind === 'progress' || (delta.kind !== 'call' && delta.text === '')) return [];
    if (delta.kind === 'reasoning') return this.addReasoning(delta.text);
    const events = this.endReasoning();
    if (delta.kind === 'call') {
      if (this.calls.has(delta.callId)) return events;
      this.calls.set(delta.callId, '');
      events.push({
        type: EventType.TOOL_CALL_START,
        toolCallId: delta.callId,
        toolCallName: delta.name,
        parentMessageId: messageId,
      });
    } else if (delta.kind === 'arguments') {
      const sent = this.calls.get(delta.callId);
      if (sent === undefined) return events;
      this.calls.set(delta.callId, sent + delta.text);
      events.push({ type: EventType.TOOL_CALL_ARGS, toolCallId: delta.callId, delta: delta.text });
    } else {
      if (this.text === '') events.push({ type: EventType.TEXT_MESSAGE_START, messageId, role: 'assistant' });
      this.text += delta.text;
      events.push({ type: EventType.TEXT_MESSAGE_CONTENT, messageId, delta: delta.text });
    }
    return events;
  }

  /** What the recorded reply has beyond what was sent, or undefined if what was sent is not its beginning. */
  complete(parts: readonly AssistantPart[]): AGUIEvent[] | undefined {
    const calls = callsOf(parts);
    const [text, reasoning] = [textOf(parts), textOf(parts, 'reasoning')];
    const agrees =
      text.startsWith(this.text) &&
      reasoning.startsWith(this.reasoning) &&
      [...this.calls].every(([id, sent]) =>
        calls.some((call) => call.callId === id && call.arguments.startsWith(sent)),
      );
    if (!agrees) return undefined;
    const rest: LiveDelta[] = [
      { kind: 'reasoning', text: reasoning.slice(this.reasoning.length) },
      { kind: 'text', text: text.slice(this.text.length) },
      ...calls.flatMap(({ callId, name, arguments: all }): LiveDelta[] => [
        { kind: 'call', callId, name },
        { kind: 'arguments', callId, text: all.slice(this.calls.get(callId)?.length ?? 0) },
      ]),
    ];
    return rest.flatMap((delta) => this.add(delta));
  }

  close(): AGUIEvent[] {
    const events = this.endReasoning();
    if (this.text !== '') events.push({ type: EventType.TEXT_MESSAGE_END, messageId: this.messageId });
    for (const toolCallId of this.calls.keys()) events.push({ type: EventType.TOOL_CALL_END, toolCallId });
    return events;
  }

  private addReasoning(delta: string): AGUIEvent[] {
    const messageId = reasoningId(this.messageId);
    const opening: AGUIEvent[] = this.isReasoning
      ? []
      : [
          { type: EventType.REASONING_START, messageId },
          { type: EventType.REASONING_MESSAGE_START, messageId, role: 'reasoning' },
        ];
    this.isReasoning = true;
    this.reasoning += delta;
    return [...opening, { type: EventType.REASONING_MESSAGE_CONTENT, messageId, delta }];
  }

  private endReasoning(): AGUIEvent[] {
    if (!this.isReasoning) return [];
    this.isReasoning = false;
    const messageId = reasoningId(this.messageId);
    return [
      { type: EventType.REASONING_MESSAGE_END, messageId },
      { type: EventType.REASONING_END, messageId },
    ];
  }
}
