import { createInterface, type Interface } from 'node:readline';
import { harmless } from '../terminal.ts';

/** Lines from a person, or from a pipe. */
export class Keyboard {
  private readonly reader: Interface;
  private readonly lines: string[] = [];
  private wake = (): void => {};
  hasEnded = false;

  constructor(private readonly output: NodeJS.WriteStream) {
    const terminal = Boolean(process.stdin.isTTY && output.isTTY);
    this.reader = createInterface({ input: process.stdin, output, terminal, crlfDelay: Number.POSITIVE_INFINITY });
    this.reader.on('line', (line) => {
      this.lines.push(line.trim());
      this.wake();
    });
    this.reader.on('close', () => {
      this.hasEnded = true;
      this.wake();
    });
    // A terminal in raw mode sends no signal for Ctrl-C.
    this.reader.on('SIGINT', () => process.emit('SIGINT', 'SIGINT'));
  }

  /** What a person typed before a question was shown is no answer to it. A pipe's lines are all meant. */
  forgetTypedAhead(): void {
    if (!process.stdin.isTTY) return;
    this.lines.length = 0;
    this.clearLine();
  }

  /** Gives undefined at the end of the input, or when the signal aborts. */
  async ask(prompt: string, signal: AbortSignal): Promise<string | undefined> {
    const isEchoed = this.reader.terminal && this.lines.length === 0 && !this.hasEnded;
    if (isEchoed) {
      this.reader.setPrompt(prompt);
      this.reader.prompt(true);
    } else this.output.write(prompt);
    if (this.lines.length === 0 && !this.hasEnded && !signal.aborted) await this.nextChange(signal);
    const line = signal.aborted ? undefined : this.lines.shift();
    if (line === undefined) this.clearLine();
    if (line === undefined || !isEchoed) this.output.write(`${harmless(line ?? '')}\n`);
    return line;
  }

  close(): void {
    this.reader.close();
  }

  private async nextChange(signal: AbortSignal): Promise<void> {
    await new Promise<void>((resolve) => {
      this.wake = () => resolve();
      signal.addEventListener('abort', this.wake);
    });
    signal.removeEventListener('abort', this.wake);
  }

  private clearLine(): void {
    if (!this.reader.terminal || this.hasEnded || this.reader.line === '') return;
    this.reader.write(null, { ctrl: true, name: 'e' });
    this.reader.write(null, { ctrl: true, name: 'u' });
  }
}
