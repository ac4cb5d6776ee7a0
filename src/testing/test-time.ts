import type { Clock, Timers } from '../../commands/ports.ts';
import { isoTime } from '../adapters/iso-time.ts';
import { systemTimers } from '../adapters/system.ts';
import type { Purpose, PurposeTimers } from '../worker/waiting.ts';

type Timer = { purpose: Purpose; atMs: number; fire(): void };

/** A time of day that stands still until it is moved. Timeouts stay real, because the work that they limit is. */
export class TestTime {
  readonly clock: Clock = {
    now: () => isoTime(this.nowMs),
    monotonicMs: () => this.skippedMs,
  };
  readonly timers: Timers & PurposeTimers = {
    after: (delayMs: number, callback: () => void, purpose?: Purpose) =>
      purpose && delayMs > 0 ? this.set(delayMs, callback, purpose) : systemTimers.after(delayMs, callback),
    idle: systemTimers.idle,
    holdFor: (round) => {
      const release = (): void => void this.rounds.delete(round);
      this.rounds.add(round);
      round.then(release, release);
    },
  };
  private readonly pending = new Set<Timer>();
  private readonly rounds = new Set<Promise<void>>();
  private skippedMs = 0;

  constructor(private readonly startMs: number) {}

  get nowMs(): number {
    return this.startMs + this.skippedMs;
  }

  /** When the first alarm rings or pause ends. */
  get nextMs(): number {
    return [...this.pending].reduce(
      (ms, { purpose, atMs }) => (purpose === 'poll' ? ms : Math.min(ms, atMs)),
      Infinity,
    );
  }

  get isHeld(): boolean {
    return this.rounds.size > 0;
  }

  /** How many steps wait for the clock in the middle of their work. */
  get pausedSteps(): number {
    return [...this.pending].filter(({ purpose }) => purpose === 'pause').length;
  }

  moveTo(atMs: number): void {
    this.skippedMs = atMs - this.startMs;
    for (const timer of [...this.pending]) {
      if (this.pending.has(timer) && (timer.purpose === 'poll' || timer.atMs <= atMs)) timer.fire();
    }
  }

  private set(delayMs: number, callback: () => void, purpose: Purpose): () => void {
    const cancel = (): void => {
      this.pending.delete(timer);
      cancelReal?.();
    };
    const fire = (): void => {
      cancel();
      callback();
    };
    const timer = { purpose, atMs: this.nowMs + Math.ceil(delayMs), fire };
    const cancelReal = purpose === 'poll' ? systemTimers.after(delayMs, fire) : undefined;
    this.pending.add(timer);
    return cancel;
  }
}
