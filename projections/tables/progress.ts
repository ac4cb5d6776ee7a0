import type { Position } from '../../aggregates/stored-event.ts';

/** Where the projector and those who wait for it meet. */
export class Progress {
  /** Undefined while the tables are not known to be this log's. */
  #reached: Position | null | undefined;
  #ended = false;
  readonly #readers = new Set<() => void>();
  #endPause: (() => void) | undefined;

  get isReadable(): boolean {
    return this.#reached !== undefined;
  }

  reach(position: Position | null): void {
    this.#reached = position;
    for (const check of this.#readers) check();
  }

  disown(): void {
    this.#reached = undefined;
  }

  /** The tables will get no further, so nobody is kept waiting. */
  end(): void {
    this.#ended = true;
    this.#endPause?.();
    for (const check of this.#readers) check();
  }

  /** Resolves after the delay, or as soon as a reader is waiting. */
  async pause(delayMs: number): Promise<void> {
    if (this.#ended || this.#readers.size > 0) return;
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, delayMs);
      this.#endPause = () => resolve(clearTimeout(timer));
    });
  }

  /** Whether the tables reach the head in time. Finding the head counts towards that time. */
  waitFor(head: Promise<Position | null>, timeoutMs: number): Promise<boolean> {
    return new Promise((resolve) => {
      let target: Position | null | undefined;
      const settle = (reached: boolean): void => {
        clearTimeout(timer);
        this.#readers.delete(check);
        resolve(reached);
      };
      const check = (): void => {
        if (target !== undefined && this.#holds(target)) settle(true);
        else if (this.#ended) settle(false);
        else this.#endPause?.();
      };
      const timer = setTimeout(settle, timeoutMs, false);
      this.#readers.add(check);
      head.then(
        (position) => {
          target = position;
          check();
        },
        () => settle(false),
      );
    });
  }

  #holds(target: Position | null): boolean {
    return this.#reached !== undefined && (this.#reached ?? '') >= (target ?? '');
  }
}
