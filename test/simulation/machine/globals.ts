// Gives Node's own clocks, timers and randomness to the simulation, so that libraries obey it too. It must be imported first.
import { AsyncLocalStorage } from 'node:async_hooks';
import crypto from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers/promises';
import { Dice } from './dice.ts';
import { Scheduler, type Task } from './scheduler.ts';

const EPOCH_MS = Date.parse('2030-01-01T00:00:00Z');

let scheduler = new Scheduler();
let entropy = new Dice(0);

export function takeOverGlobals(next: Scheduler, seed: number): void {
  scheduler = next;
  entropy = new Dice(~seed);
}

class Timer {
  private task: Task | undefined;

  constructor(
    private readonly delayMs: number,
    private readonly callback: () => void,
    private readonly repeats = false,
  ) {
    this.refresh();
  }

  refresh(): this {
    this.cancel();
    this.task = scheduler.after(this.delayMs, scheduler.current, () => {
      if (this.repeats) this.refresh();
      this.callback();
    });
    return this;
  }

  cancel(): void {
    if (this.task) this.task.action = undefined;
  }

  ref(): this {
    return this;
  }

  unref(): this {
    return this;
  }
}

type Callback = (...given: unknown[]) => void;

const timerThat =
  (repeats: boolean) =>
  (callback: Callback, delayMs = 1, ...given: unknown[]): Timer =>
    new Timer(Math.max(delayMs, 1), () => callback(...given), repeats);

const clear = (timer?: Timer): void => timer?.cancel();

function sleep(delayMs: number, value?: unknown, { signal }: { signal?: AbortSignal } = {}): Promise<unknown> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => reject(signal?.reason);
    signal?.addEventListener('abort', abort);
    scheduler.after(delayMs, scheduler.current, () => {
      signal?.removeEventListener('abort', abort);
      resolve(value);
    });
  });
}

Object.assign(globalThis, {
  setTimeout: timerThat(false),
  setInterval: timerThat(true),
  setImmediate: (callback: Callback, ...given: unknown[]) => new Timer(0, () => callback(...given)),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
});
Object.assign(timers, { setTimeout: sleep, setImmediate: (value?: unknown) => sleep(0, value) });
Object.assign(crypto, {
  randomBytes: (count: number) => entropy.bytes(count),
  randomUUID: () =>
    entropy
      .bytes(15)
      .toString('hex')
      .replace(/(.{8})(.{4})(.{3})(.{3})/, '$1-$2-4$3-8$4-'),
});
// Following promises would cost an eighth of the time, and a task starts with no context in any case.
Object.assign(AsyncLocalStorage.prototype, {
  run: (_store: unknown, callback: Callback, ...given: unknown[]) => callback(...given),
});
Math.random = () => entropy.fraction();
Date.now = () => Math.floor(EPOCH_MS + scheduler.nowMs + scheduler.current.skewMs);
performance.now = () => scheduler.nowMs - scheduler.current.bornAtMs;
syncBuiltinESMExports();
