import type { Buckets } from '../../../gateways/governance/buckets.ts';
import type { SharedCounts } from '../../../gateways/identity/attempts.ts';
import { sha256 } from '../../../gateways/identity/hmac.ts';
import { TIMED_OUT, within } from '../../worker/waiting.ts';
import { systemTimers } from '../system.ts';
import type { SharedRedis } from './connection.ts';

/** A Redis that hangs delays a request by no more than this, until it is known to be down. */
const PATIENCE_MS = 500;

/** By Redis's clock, on which all nodes agree. A full bucket is no key. */
const TAKE_TOKEN = `
  local perMs, burst = tonumber(ARGV[1]), tonumber(ARGV[2])
  local time = redis.call('TIME')
  local now = time[1] * 1000 + time[2] / 1000
  local before = redis.call('HMGET', KEYS[1], 'tokens', 'at')
  local tokens = before[1] and math.min(burst, before[1] + math.max(now - before[2], 0) * perMs) or burst
  if tokens < 1 then return math.ceil((1 - tokens) / perMs) end
  redis.call('HSET', KEYS[1], 'tokens', tokens - 1, 'at', now)
  redis.call('PEXPIRE', KEYS[1], math.ceil((burst - tokens + 1) / perMs))
  return 0`;

const COUNT = `
  local count = redis.call('INCR', KEYS[1])
  if count == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
  return { count, redis.call('PTTL', KEYS[1]) }`;

const TAKE_BACK = `if redis.call('DECR', KEYS[1]) <= 0 then redis.call('DEL', KEYS[1]) end`;

async function ifAnswered<Answer>(redis: SharedRedis, ask: () => Promise<Answer>): Promise<Answer | undefined> {
  if (!redis.isUp()) return undefined;
  const asked = ask().catch(() => undefined);
  const answer = await within(systemTimers, PATIENCE_MS, asked);
  // When it was this process that stalled, the answer is there and has only not been read yet.
  return answer === TIMED_OUT ? Promise.race([asked, systemTimers.idle().then(() => undefined)]) : answer;
}

/** Buckets that all nodes share. `own` stands in while Redis is down. */
export function redisBuckets(redis: SharedRedis, own: Buckets): Buckets {
  const takeToken = redis.script<number>('takeToken', TAKE_TOKEN);
  return {
    take: async (key, rate) =>
      (await ifAnswered(redis, () => takeToken([`bucket:${sha256(key)}`], rate.perMs, rate.burst))) ??
      own.take(key, rate),
  };
}

export function redisCounts(redis: SharedRedis): SharedCounts {
  const count = redis.script<[count: number, leftMs: number]>('countAttempt', COUNT);
  const takeBack = redis.script('takeAttemptBack', TAKE_BACK);
  return {
    async count(name, windowMs) {
      const keys = [`attempts:${sha256(name)}`];
      const counted = await ifAnswered(redis, () => count(keys, windowMs));
      return (
        counted && { count: counted[0], leftMs: counted[1], takeBack: () => ifAnswered(redis, () => takeBack(keys)) }
      );
    },
  };
}
