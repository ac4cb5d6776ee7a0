import { type AGUIEvent, EventType } from '@ag-ui/core';
import { isJsonObject, type JsonObject } from '../../aggregates/json.ts';
import type { Message } from '../../aggregates/message.ts';
import { replyId, resultId } from '../../aggregates/run/derived-ids.ts';
import type { EventOf, ModelCall, RunEvent } from '../../aggregates/run/events.ts';
import { type Run, stepAt, waitOf } from '../../aggregates/run/state.ts';
import {
  closingMessageOf,
  resultMessage,
  spokenMessageOf,
  transcriptOf,
  voiceOf,
} from '../../aggregates/run/transcript.ts';
import { currentModelWait, type ModelWait, modelWaitOf } from '../../projections/model-wait.ts';
import type { LiveChunk } from '../../projections/ports.ts';
import type { FeedItem } from '../../projections/run-feed.ts';
import { openInterrupts } from '../../projections/views.ts';
import { type Held, reasoningId, snapshotsOf, toAgui } from './messages.ts';
import { ReplyStream } from './reply-stream.ts';

export type Viewpoint = {
  held: Held;
  rejoins: boolean;
  /** The history that the run answers. */
  historyOf(run: Run): Promise<Message[]>;
  /** The client's own messages that are not recorded. Snapshots keep them, so that nothing typed is lost. */
  untaken: Message[];
};

const pointerTo = (key: string): string => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;

const knowsItsHistory = (run: Run): boolean => run.status !== 'new' && (run.turn === 'held' || run.turn === 'none');

/** A run's plan is one activity, which each change replaces. */
const planOf = ({ id, plan: steps }: Run): AGUIEvent[] =>
  steps
    ? [{ type: EventType.ACTIVITY_SNAPSHOT, messageId: `${id}:plan`, activityType: 'plan', content: { steps } }]
    : [];

export const modelWaitActivity = ({ id }: Run, content: { waiting: boolean }): AGUIEvent => ({
  type: EventType.ACTIVITY_SNAPSHOT,
  messageId: `${id}:model_wait`,
  activityType: 'model_wait',
  content,
});

/** Turns one run's feed into the AG-UI events that lie between a stream's first and its last. */
export class Translator {
  readonly modelCalls: ModelCall[] = [];
  private readonly openSteps = new Set<string>();
  private readonly replies = new Map<string, ReplyStream>();
  /** Reasoning that the client holds and the record may not. A snapshot can blank it, but not always remove it. */
  private readonly strayReasoning: Set<string>;
  private owesSnapshot: boolean;
  private snapshotVersion = -1;
  private stateIsObject = false;
  /** A client that named no messages may still hold reasoning, until a snapshot that has some clears it. */
  private mayHoldReasoning: boolean;
  private previous: Run | undefined;
  private showsModelWait = false;

  constructor(private readonly view: Viewpoint) {
    this.owesSnapshot = view.rejoins;
    this.mayHoldReasoning = view.rejoins && view.held.messageIds.size === 0;
    const heldReasoning = [...view.held.messageIds].filter((id) => id.endsWith(reasoningId('')));
    this.strayReasoning = new Set(view.rejoins ? heldReasoning : []);
  }

  async translate(item: FeedItem): Promise<AGUIEvent[]> {
    const { run } = item;
    const { previous = run } = this;
    this.previous = run;
    const isBetweenReplies = this.replies.size === 0;
    const events = this.eventsOf(item);
    const reasoning = this.mayHoldReasoning && events.find((event) => event.type === EventType.REASONING_START);
    if (reasoning) {
      this.strayReasoning.add(reasoning.messageId);
      if (isBetweenReplies) events.unshift(...(await this.snapshotBefore(previous)));
    }
    // A snapshot would take from the client the half of a reply that another branch is still writing.
    if (this.owesSnapshot && this.replies.size === 0 && knowsItsHistory(run))
      events.push(...(await this.snapshot(run)));
    return events;
  }

  private eventsOf(item: FeedItem): AGUIEvent[] {
    const { run } = item;
    switch (item.type) {
      case 'begin':
        return [...this.state(run), ...planOf(run), ...this.modelWait(run, currentModelWait(run))];
      case 'live':
        return [...this.endModelWait(run), ...this.live(run, item.chunk)];
      case 'event':
        return this.recorded(run, item.event);
      case 'rest': {
        const interrupts = openInterrupts(run).some(({ reason }) => reason !== 'frontend_tool');
        const isCurrent = this.snapshotVersion === run.version;
        this.owesSnapshot ||= (interrupts && !isCurrent) || this.strayReasoning.size > 0;
        const finished = [...this.openSteps].reverse().flatMap((path) => this.finishStep(path));
        return interrupts && !isCurrent ? [...finished, ...this.state(run)] : finished;
      }
    }
  }

  private recorded(run: Run, event: RunEvent): AGUIEvent[] {
    switch (event.type) {
      case 'RunCreated':
      case 'StateReplaced':
        return this.state(run);
      case 'TurnTaken':
        return event.content ? this.state(run) : [];
      case 'StateMerged':
        return this.stateChanges(run, event.content.changes);
      case 'PlanRecorded':
        return planOf(run);
      case 'WaitOpened':
        return this.modelWait(run, modelWaitOf(run, waitOf(run, event.waitId)));
      case 'StepStarted':
        this.openSteps.add(event.path);
        return [{ type: EventType.STEP_STARTED, stepName: event.path }];
      case 'AttemptEnded':
      case 'StepEnded':
        if (event.modelCall) this.modelCalls.push(event.modelCall);
        return [
          ...(event.type === 'StepEnded' ? this.endModelWait(run) : []),
          ...this.outputOf(run, event),
          ...this.finishStep(event.path),
        ];
      case 'RunConcluded':
        return this.closing(run);
      default:
        return [];
    }
  }

  private modelWait(run: Run, wait: ModelWait | undefined): AGUIEvent[] {
    if (!wait) return [];
    this.showsModelWait = true;
    return [modelWaitActivity(run, { waiting: true, ...wait })];
  }

  private endModelWait(run: Run): AGUIEvent[] {
    if (!this.showsModelWait || currentModelWait(run)) return [];
    this.showsModelWait = false;
    return [modelWaitActivity(run, { waiting: false })];
  }

  private live(run: Run, chunk: LiveChunk): AGUIEvent[] {
    if (chunk.kind !== 'progress') {
      const voice = voiceOf(run, stepAt(run, chunk.path));
      const isHeard = voice === 'full' || (voice === 'text' && chunk.kind === 'text');
      if (!isHeard) return [];
      const reply = this.replyOf(run, chunk.path);
      const events = reply.add(chunk);
      // Branches reach the client in the order of their first words.
      if (voice === 'text' && reply.sentAnything) this.view.held.messageIds.add(reply.messageId);
      return events;
    }
    const content = { toolCallId: stepAt(run, chunk.path).call?.id, message: chunk.text };
    const messageId = `${resultId(run, chunk.path)}:progress`;
    return [{ type: EventType.ACTIVITY_SNAPSHOT, messageId, activityType: 'tool_progress', content }];
  }

  private replyOf(run: Run, path: string): ReplyStream {
    const reply = this.replies.get(path) ?? new ReplyStream(replyId(run, path, stepAt(run, path).attempt));
    this.replies.set(path, reply);
    return reply;
  }

  private outputOf(run: Run, event: EventOf<'StepEnded' | 'AttemptEnded'>): AGUIEvent[] {
    const { held } = this.view;
    const step = stepAt(run, event.path);
    const voice = voiceOf(run, step);
    if (voice === 'full' && step.call && event.type === 'StepEnded') {
      const { id: messageId, callId: toolCallId, content } = resultMessage(run, step);
      if (held.resultCallIds.has(toolCallId) && step.call.runner === 'frontend') return [];
      held.messageIds.add(messageId);
      return [{ type: EventType.TOOL_CALL_RESULT, messageId, toolCallId, content, role: 'tool' }];
    }
    const spoken = voice === 'text' ? spokenMessageOf(run, step) : undefined;
    if (!voice || (step.kind !== 'model' && !spoken)) return [];
    const reply = this.replyOf(run, step.path);
    this.replies.delete(step.path);
    const parts = voice === 'full' ? step.parts : spoken?.role === 'assistant' ? spoken.parts : [];
    const rest = event.status === 'success' ? reply.complete(parts ?? []) : undefined;
    if (reply.sentAnything) held.messageIds.add(reply.messageId);
    // A reply that the record does not hold is taken back, except the words that a person chose to cut short.
    const staysVisible = event.status === 'cancelled' && !reply.sentCalls;
    if (!rest && reply.sentAnything && !staysVisible) {
      this.owesSnapshot = true;
      if (reply.sentReasoning) this.strayReasoning.add(reasoningId(reply.messageId));
    }
    return [...(rest ?? []), ...reply.close()];
  }

  private closing(run: Run): AGUIEvent[] {
    const message = closingMessageOf(run);
    if (message?.role !== 'assistant') return [];
    const reply = new ReplyStream(message.id);
    this.view.held.messageIds.add(message.id);
    return [...(reply.complete(message.parts) ?? []), ...reply.close()];
  }

  private finishStep(stepName: string): AGUIEvent[] {
    return this.openSteps.delete(stepName) ? [{ type: EventType.STEP_FINISHED, stepName }] : [];
  }

  private state({ sharedState }: Run): AGUIEvent[] {
    this.stateIsObject = isJsonObject(sharedState);
    return sharedState === undefined ? [] : [{ type: EventType.STATE_SNAPSHOT, snapshot: sharedState }];
  }

  private stateChanges(run: Run, changes: JsonObject): AGUIEvent[] {
    if (!this.stateIsObject) return this.state(run);
    const delta = Object.entries(changes).map(([key, value]) => ({ op: 'add' as const, path: pointerTo(key), value }));
    return [{ type: EventType.STATE_DELTA, delta }];
  }

  /** Shows an earlier state, without losing track of what has been translated since. */
  private async snapshotBefore(run: Run): Promise<AGUIEvent[]> {
    const { owesSnapshot } = this;
    const { held } = this.view;
    const newest = [...held.messageIds].slice(-1);
    const events = await this.snapshot(run);
    for (const id of newest) held.messageIds.add(id);
    this.owesSnapshot = owesSnapshot;
    return events;
  }

  private async snapshot(run: Run): Promise<AGUIEvent[]> {
    const { held, untaken, historyOf } = this.view;
    this.owesSnapshot = false;
    this.snapshotVersion = run.version;
    const all = [...(await historyOf(run)), ...transcriptOf(run), ...untaken];
    // An edit that is not taken yet has the id of its original.
    const messages = [...new Map(all.map((message) => [message.id, message])).values()].flatMap(toAgui);
    for (const { id } of messages) this.strayReasoning.delete(id);
    // A client drops reasoning that a snapshot leaves out only if the snapshot has some.
    if (messages.some(({ role }) => role === 'reasoning')) this.strayReasoning.clear();
    for (const id of this.strayReasoning) messages.push({ id, role: 'reasoning', content: '' });
    this.mayHoldReasoning &&= !messages.some(({ role }) => role === 'reasoning');
    const events = snapshotsOf(messages, held);
    held.messageIds = new Set(messages.map(({ id }) => id));
    held.resultCallIds.clear();
    return events;
  }
}
