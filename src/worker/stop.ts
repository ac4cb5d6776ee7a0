/** An AbortController whose signal is made when it is asked for. Few tools ask, and two took a tenth of a step's time. */
export class Stop {
  aborted = false;
  private reason: unknown;
  private controller: AbortController | undefined;
  private listeners: (() => void)[] = [];

  get signal(): AbortSignal {
    if (!this.controller) {
      this.controller = new AbortController();
      if (this.aborted) this.controller.abort(this.reason);
    }
    return this.controller.signal;
  }

  abort(reason?: unknown): void {
    if (this.aborted) return;
    [this.aborted, this.reason] = [true, reason];
    this.controller?.abort(reason);
    for (const listener of this.listeners) listener();
  }

  /** Calls back at once if it has aborted. Gives a function that stops listening. */
  onAbort(listener: () => void): () => void {
    if (this.aborted) listener();
    else this.listeners = [...this.listeners, listener];
    return () => {
      this.listeners = this.listeners.filter((other) => other !== listener);
    };
  }
}

const STOP = Symbol('stop');

type Holder = { [STOP]: Stop };

// All calls share it, or each context would have a hidden class of its own.
const SIGNAL: PropertyDescriptor = {
  enumerable: true,
  configurable: true,
  get(this: Holder) {
    return this[STOP].signal;
  },
  set(this: Holder, value: unknown) {
    Object.defineProperty(this, 'signal', { value, writable: true });
  },
};

/** Gives the object a `signal` of its own, which a spread copies as any other key. */
export function withSignal<Base extends object>(base: Base, stop: Stop): Base & { signal: AbortSignal } {
  Object.defineProperty(base, STOP, { value: stop });
  return Object.defineProperty(base, 'signal', SIGNAL) as Base & { signal: AbortSignal };
}
