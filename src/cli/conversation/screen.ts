import type { Json } from '../../../aggregates/json.ts';
import { type Message, textOf } from '../../../aggregates/message.ts';
import type { RunEvent } from '../../../aggregates/run/events.ts';
import { type Run, stepAt, waitOf } from '../../../aggregates/run/state.ts';
import { closingMessageOf, spokenMessageOf, voiceOf } from '../../../aggregates/run/transcript.ts';
import { modelWaitOf } from '../../../projections/model-wait.ts';
import type { LiveChunk } from '../../../projections/ports.ts';
import type { FeedItem } from '../../../projections/run-feed.ts';
import { isEarlyItem, itemsAround } from '../history/tree.ts';
import { exact, exactJson, harmless, oneLine, shortened } from '../terminal.ts';
import { callText } from '../wording.ts';

const MAX_DETAIL_LENGTH = 300;

const isShown = (run: Run, path: string): boolean => itemsAround(run, path).every(isEarlyItem);

const wordsOf = (message: Message | undefined): string => (message?.role === 'assistant' ? textOf(message.parts) : '');

/** Shows a run as it happens. What a model or a tool wrote is always indented, so it cannot pass for a question. */
export class Screen {
  /** The step whose reply is shown as it comes, and how much of it is. Other branches wait until it has ended. */
  private speaker: { path: string; shownLength: number } | undefined;
  /** Steps whose first words went by unshown. Their replies are shown whole. */
  private readonly unheard = new Set<string>();
  private readonly heldBack: (() => void)[] = [];
  private isInReply = false;

  constructor(
    private readonly output: NodeJS.WriteStream,
    private readonly agentCode: string,
  ) {}

  show(item: FeedItem): void {
    if (item.type === 'live') this.showChunk(item.chunk, item.run);
    if (item.type === 'event') this.showEvent(item.event, item.run);
  }

  line(text: string): void {
    this.endReply();
    this.output.write(`${harmless(text)}\n`);
  }

  private showChunk(chunk: LiveChunk, run: Run): void {
    const { path } = chunk;
    if (chunk.kind === 'progress' && isShown(run, path)) this.detail('…', oneLine(chunk.text));
    if (chunk.kind !== 'text' || this.unheard.has(path) || !voiceOf(run, stepAt(run, path))) return;
    this.speaker ??= { path, shownLength: 0 };
    if (this.speaker.path !== path) return void this.unheard.add(path);
    this.speaker.shownLength += chunk.text.length;
    this.reply(chunk.text);
  }

  private showEvent(event: RunEvent, run: Run): void {
    if (event.type === 'RunEnded' && run.outcome?.error) {
      const { status, error } = run.outcome;
      this.line(status === 'cancelled' ? 'Cancelled.' : `Failed: ${oneLine(error.message)}`);
    }
    if (event.type === 'RunConcluded') this.say(wordsOf(closingMessageOf(run)));
    if (!('path' in event) || !run.steps.has(event.path) || !isShown(run, event.path)) return;
    const step = stepAt(run, event.path);
    const { kind, name, status, call, input, output, error } = step;
    if (event.type === 'StepScheduled' && call) this.detail('→', callText(name, input));
    const node = call ? undefined : step.delegation?.route.agentCode;
    if (event.type === 'StepDelegated' && node) this.detail('→', callText(node, input));
    if (event.type === 'StepStarted' && kind === 'map')
      this.detail('…', `${exact(name)}: ${(input as Json[]).length} items`);
    if (event.type === 'WaitOpened' && event.reason === 'sleep')
      this.detail('…', `${exact(name)}: until ${event.expiresAt}`);
    const wait = event.type === 'WaitOpened' && modelWaitOf(run, waitOf(run, event.waitId));
    if (wait) this.detail('…', `${wait.message} Next try: ${wait.retryAt}`);
    if (event.type === 'AttemptEnded') {
      this.finishSpeaking(step.path, '');
      this.detail('!', `${event.status}: ${oneLine(event.content.error)}`);
    }
    if (event.type !== 'StepEnded') return;
    if (call || (node && status !== 'skipped'))
      this.detail('←', `${exact(node ?? name)} ${error ? `${status}: ${oneLine(error.message)}` : exactJson(output)}`);
    this.finishSpeaking(step.path, wordsOf(spokenMessageOf(run, step)));
  }

  /** When another process ran the step, none of its text has come live. */
  private finishSpeaking(path: string, text: string): void {
    this.unheard.delete(path);
    if (this.speaker?.path !== path) return void this.say(text);
    this.reply(text.slice(this.speaker.shownLength));
    this.endReply();
    this.speaker = undefined;
    for (const show of this.heldBack.splice(0)) show();
  }

  private betweenReplies(show: () => void): void {
    if (this.speaker) this.heldBack.push(show);
    else show();
  }

  private say(text: string): void {
    this.betweenReplies(() => {
      this.reply(text);
      this.endReply();
    });
  }

  private detail(sign: string, text: string): void {
    this.betweenReplies(() => this.line(`  ${sign} ${shortened(text, MAX_DETAIL_LENGTH)}`));
  }

  private reply(text: string): void {
    if (text === '') return;
    if (!this.isInReply) this.output.write(`${this.agentCode}> `);
    this.isInReply = true;
    this.output.write(harmless(text.replaceAll('\r', '')).replaceAll('\n', '\n  '));
  }

  private endReply(): void {
    if (this.isInReply) this.output.write('\n');
    this.isInReply = false;
  }
}
