import { type AGUIEvent, EventType } from '@ag-ui/core';

const PREFIX = 'subagent:';

/** Clients resend all that they hold, and what a sub-agent said is no part of the thread. */
export const isSubAgents = ({ id }: { id: string }): boolean => id.startsWith(PREFIX);

/** These are about the conversation as a whole, which is the parent's. */
const WHOLE: readonly EventType[] = [EventType.STATE_SNAPSHOT, EventType.STATE_DELTA, EventType.MESSAGES_SNAPSHOT];

const CLOSED_BY: Partial<Record<EventType, EventType>> = {
  [EventType.STEP_STARTED]: EventType.STEP_FINISHED,
  [EventType.TEXT_MESSAGE_START]: EventType.TEXT_MESSAGE_END,
  [EventType.TOOL_CALL_START]: EventType.TOOL_CALL_END,
  [EventType.REASONING_START]: EventType.REASONING_END,
  [EventType.REASONING_MESSAGE_START]: EventType.REASONING_MESSAGE_END,
};

type Ids = { messageId?: string; parentMessageId?: string; toolCallId?: string; stepName?: string };

const subjectOf = ({ messageId, toolCallId, stepName }: Ids): Ids =>
  toolCallId ? { toolCallId } : messageId ? { messageId } : { stepName };

/** Makes a run's own events those of a sub-agent, and knows which of them still need their ends. */
export class ChildEvents {
  private readonly owed = new Map<string, AGUIEvent>();

  constructor(private readonly subagentRunId: string) {}

  /** Two agents' models may give their calls the same id. */
  readonly callIdOf = (id: string): string => `${this.subagentRunId}:${id}`;

  tag(events: readonly AGUIEvent[]): AGUIEvent[] {
    return events.filter(({ type }) => !WHOLE.includes(type)).map((event) => this.track(this.renamed(event)));
  }

  close(): AGUIEvent[] {
    return [...this.owed.values()].reverse();
  }

  private renamed(event: AGUIEvent): AGUIEvent {
    const { messageId, parentMessageId, toolCallId } = event as Ids;
    return {
      ...event,
      ...(messageId && { messageId: PREFIX + messageId }),
      ...(parentMessageId && { parentMessageId: PREFIX + parentMessageId }),
      ...(toolCallId && { toolCallId: this.callIdOf(toolCallId) }),
      subagentRunId: this.subagentRunId,
    } as AGUIEvent;
  }

  private track(event: AGUIEvent): AGUIEvent {
    const subject = subjectOf(event as Ids);
    const keyOf = (type: EventType): string => `${type} ${Object.values(subject)}`;
    const type = CLOSED_BY[event.type];
    if (type) this.owed.set(keyOf(type), { type, ...subject, subagentRunId: this.subagentRunId } as AGUIEvent);
    else this.owed.delete(keyOf(event.type));
    return event;
  }
}
