import { textOf } from '../../../aggregates/message.ts';
import type { RunEvent } from '../../../aggregates/run/events.ts';
import { type Run, stepAt } from '../../../aggregates/run/state.ts';
import type { LiveChunk } from '../../../projections/ports.ts';
import type { FeedItem } from '../../../projections/run-feed.ts';
import { exact, exactJson, harmless, oneLine, shortened } from '../terminal.ts';
import { callText } from '../wording.ts';

const MAX_DETAIL_LENGTH = 300;

/** Shows a run as it happens. What a model or a tool wrote is always indented, so it cannot pass for a question. */
export class Screen {
  /** How much of the current reply is shown. */
  private shownLength = 0;
  private isInReply = false;

  constructor(
    private readonly output: NodeJS.WriteStream,
    private readonly agentCode: string,
  ) {}

  show(item: FeedItem): void {
    if (item.type === 'live') this.showChunk(item.chunk);
    if (item.type === 'event') this.showEvent(item.event, item.run);
  }

  line(text: string): void {
    this.endReply();
    this.output.write(`${harmless(text)}\n`);
  }

  private showChunk(chunk: LiveChunk): void {
    if (chunk.kind === 'text') this.reply(chunk.text);
    if (chunk.kind === 'progress') this.detail('…', oneLine(chunk.text));
  }

  private showEvent(event: RunEvent, run: Run): void {
    if (event.type === 'RunEnded' && run.outcome?.error) {
      const { status, error } = run.outcome;
      this.line(status === 'cancelled' ? 'Cancelled.' : `Failed: ${oneLine(error.message)}`);
    }
    if (event.type === 'AttemptEnded') this.detail('!', `${event.status}: ${oneLine(event.content.error)}`);
    if (event.type === 'StepScheduled' && event.kind === 'tool') {
      this.detail('→', callText(event.name, event.content?.input));
    }
    if (event.type !== 'StepEnded') return;
    const { kind, name, status, parts = [], output, error } = stepAt(run, event.path);
    // When another process ran the step, none of it has come live.
    if (kind === 'model') this.reply(textOf(parts).slice(this.shownLength));
    if (kind === 'tool') {
      this.detail('←', `${exact(name)} ${error ? `${status}: ${oneLine(error.message)}` : exactJson(output)}`);
    }
    this.endReply();
  }

  private detail(sign: string, text: string): void {
    this.line(`  ${sign} ${shortened(text, MAX_DETAIL_LENGTH)}`);
  }

  private reply(text: string): void {
    if (text === '') return;
    if (!this.isInReply) this.output.write(`${this.agentCode}> `);
    this.isInReply = true;
    this.shownLength += text.length;
    this.output.write(harmless(text.replaceAll('\r', '')).replaceAll('\n', '\n  '));
  }

  private endReply(): void {
    if (this.isInReply) this.output.write('\n');
    this.isInReply = false;
    this.shownLength = 0;
  }
}
