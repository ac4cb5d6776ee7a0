import { LRUCache } from 'lru-cache';
import type { Clock } from '../../commands/ports.ts';

/** A bucket gains `perMs` tokens each millisecond, and holds `burst` at most. */
type Rate = { perMs: number; burst: number };

export interface Buckets {
  /** Takes a token and gives 0, or else gives the milliseconds until there is one. It never rejects. */
  take(key: string, rate: Rate): Promise<number>;
}

/** Beyond `maxKeys`, the bucket that was unused longest is forgotten, and so is full again. */
export function processBuckets(clock: Pick<Clock, 'monotonicMs'>, maxKeys = Number.MAX_SAFE_INTEGER): Buckets {
  const buckets = new LRUCache<string, { tokens: number; atMs: number }>({
    maxSize: maxKeys,
    sizeCalculation: () => 1,
  });
  return {
    async take(key, { perMs, burst }) {
      const nowMs = clock.monotonicMs();
      const before = buckets.get(key) ?? { tokens: burst, atMs: nowMs };
      const tokens = Math.min(burst, before.tokens + (nowMs - before.atMs) * perMs);
      // Rounded, or a sum of fractions would fall just short of a token.
      const waitMs = Math.round(((1 - tokens) / perMs) * 1000) / 1000;
      if (waitMs > 0) return waitMs;
      buckets.set(key, { tokens: tokens - 1, atMs: nowMs });
      return 0;
    },
  };
}
