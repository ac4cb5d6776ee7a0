import { LRUCache } from 'lru-cache';
import type { Clock } from '../../commands/ports.ts';

export type BreakerSettings = { failures: number; openMs: number; maxTargets: number };

/** `unknown` is for a call that says nothing about its target, such as one that its caller gave up. */
export type Health = 'well' | 'failed' | 'unknown';

export const BREAKER_STATES = ['closed', 'open', 'half_open'] as const;
export type BreakerState = (typeof BREAKER_STATES)[number];

type Breaker = { failures: number; failedAtMs: number; isProbing: boolean };

/** One breaker for each target. Failures in a row open it, and after a pause one call decides whether it closes. */
export class Breakers {
  private readonly failing: LRUCache<string, Breaker>;

  constructor(
    private readonly settings: BreakerSettings,
    private readonly clock: Clock,
  ) {
    this.failing = new LRUCache({ maxSize: settings.maxTargets, sizeCalculation: () => 1 });
  }

  /** Gives nothing while the breaker is open, and otherwise the function to which the call must report. */
  admit(target: string): ((health: Health) => void) | undefined {
    const breaker = this.failing.get(target);
    if (!breaker || breaker.failures < this.settings.failures) return (health) => this.record(target, health);
    if (breaker.isProbing || this.clock.monotonicMs() - breaker.failedAtMs < this.settings.openMs) return undefined;
    breaker.isProbing = true;
    return (health) => {
      breaker.isProbing = false;
      this.record(target, health);
    };
  }

  /** Of the targets whose last call failed. */
  states(): BreakerState[] {
    return [...this.failing.values()].map(({ failures, failedAtMs }) => {
      if (failures < this.settings.failures) return 'closed';
      return this.clock.monotonicMs() - failedAtMs < this.settings.openMs ? 'open' : 'half_open';
    });
  }

  private record(target: string, health: Health): void {
    if (health === 'well') this.failing.delete(target);
    if (health !== 'failed') return;
    const breaker = this.failing.get(target) ?? { failures: 0, failedAtMs: 0, isProbing: false };
    breaker.failures += 1;
    breaker.failedAtMs = this.clock.monotonicMs();
    this.failing.set(target, breaker);
  }
}
