import type { Clock } from '../../commands/ports.ts';
import type { PurposeTimers } from './waiting.ts';

/** One timer for each key. A time beyond the horizon gets none, and so costs no memory: the index finds it. */
export class Alarms {
  private readonly set = new Map<string, { at: string; cancel(): void }>();

  constructor(
    private readonly ports: { timers: PurposeTimers; clock: Clock },
    private readonly horizonMs: number,
    private readonly ring: (key: string) => void,
  ) {}

  reset(key: string, at: string | undefined): void {
    const alarm = this.set.get(key);
    if (alarm?.at === at) return;
    alarm?.cancel();
    this.set.delete(key);
    if (at === undefined) return;
    const delayMs = Date.parse(at) - Date.parse(this.ports.clock.now());
    if (delayMs > this.horizonMs) return;
    const ring = (): void => {
      this.set.delete(key);
      this.ring(key);
    };
    this.set.set(key, { at, cancel: this.ports.timers.after(delayMs, ring, 'alarm') });
  }

  cancelAll(): void {
    for (const key of this.set.keys()) this.reset(key, undefined);
  }
}
