import type { Position } from '../../aggregates/stored-event.ts';
import type { TablesFault } from './fault.ts';

/** Where the projector and those who wait for it meet. */
export class Progress {
  /** Undefined while the tables are not known to be this log's. */
  #reached: Position | null | undefined;
  #fault: TablesFault | undefined;
  #ended = false;
  #doubt = new AbortController();
  #isConfirmed = false;
  readonly #readers = new Set<() => void>();
  #endPause: (() => void) | undefined;

  get reached(): Position | null | undefined {
    return this.#reached;
  }

  /** Why the database cannot be used, while it cannot. */
  get fault(): TablesFault | undefined {
    return this.#fault;
  }

  get hasEnded(): boolean {
    return this.#ended;
  }

  /** The projector is about to look at the tables. The signal aborts when it should look again. */
  beginRound(): AbortSignal {
    this.#doubt = new AbortController();
    return this.#doubt.signal;
  }

  /** The projector has looked, and this is where they stand. */
  confirm(position: Position | null): void {
    this.#fault = undefined;
    this.#isConfirmed = !this.#doubt.signal.aborted;
    this.reach(position);
  }

  reach(position: Position | null): void {
    this.#reached = position;
    this.#tell();
  }

  /** The tables were not as the projector left them, so it must look again before anyone counts on them. */
  doubt(): void {
    this.#isConfirmed = false;
    this.#doubt.abort();
  }

  fail(fault: TablesFault): void {
    this.#fault = fault;
    this.#isConfirmed = false;
    this.#tell();
  }

  disown(): void {
    this.#reached = undefined;
  }

  /** The tables will get no further, so nobody is kept waiting. */
  end(): void {
    this.#ended = true;
    this.#doubt.abort();
    this.#endPause?.();
    this.#tell();
  }

  holds(target: Position | null): boolean {
    return this.#isConfirmed && this.#reached !== undefined && (this.#reached ?? '') >= (target ?? '');
  }

  /** Resolves after the delay, or as soon as a reader is waiting. */
  async pause(delayMs: number): Promise<void> {
    if (this.#ended || this.#readers.size > 0) return;
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, delayMs);
      this.#endPause = () => resolve(clearTimeout(timer));
    });
  }

  /** Resolves once the condition is met, the time is up or the projector has ended. `also` prompts another look. */
  until(isMet: () => boolean, timeoutMs: number, also?: Promise<unknown>): Promise<void> {
    return new Promise((resolve) => {
      const settle = (): void => {
        clearTimeout(timer);
        this.#readers.delete(check);
        resolve();
      };
      const check = (): void => {
        if (isMet() || this.#ended) settle();
        else this.#endPause?.();
      };
      const timer = setTimeout(settle, timeoutMs);
      this.#readers.add(check);
      if (also) void also.then(check);
      else check();
    });
  }

  /** Whether the tables reach the head in time. Finding the head counts towards that time. */
  async waitFor(head: Promise<Position | null>, timeoutMs: number, givesUp = (): boolean => false): Promise<boolean> {
    let target: Position | null | undefined;
    let isUnknown = false;
    const isThere = (): boolean => target !== undefined && this.holds(target);
    const found = head.then(
      (position) => {
        target = position;
      },
      () => {
        isUnknown = true;
      },
    );
    await this.until(() => isThere() || isUnknown || givesUp(), timeoutMs, found);
    return isThere();
  }

  #tell(): void {
    for (const check of this.#readers) check();
  }
}
