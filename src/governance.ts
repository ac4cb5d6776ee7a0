import type { Clock } from '../commands/ports.ts';
import { admission } from '../gateways/governance/admission.ts';
import { type Buckets, processBuckets } from '../gateways/governance/buckets.ts';
import { OpenBodies } from '../gateways/governance/open-bodies.ts';
import { rateLimiter } from '../gateways/governance/rate-limits.ts';
import type { Dependencies } from '../gateways/http/dependencies.ts';
import type { SharedRedis } from './adapters/redis/connection.ts';
import { redisBuckets } from './adapters/redis/counts.ts';
import type { Settings } from './settings.ts';

export function bucketsOf(clock: Clock, redis: SharedRedis | undefined, maxKeys?: number): Buckets {
  const own = processBuckets(clock, maxKeys);
  return redis ? redisBuckets(redis, own) : own;
}

/** The gateways as outside callers meet them: with rate limits, and turning new work away when there is too much. */
export function governed(
  served: Dependencies,
  { rateLimits, limits }: Settings,
  redis: SharedRedis | undefined,
): Dependencies {
  const { context, queue, draining } = served;
  const limitRate = rateLimiter(rateLimits, bucketsOf(context.clock, redis, rateLimits.maxKeys));
  return {
    ...served,
    context: { ...context, admit: admission(queue, limits, draining) },
    governor: { limitRate, bodies: new OpenBodies(limits) },
  };
}
