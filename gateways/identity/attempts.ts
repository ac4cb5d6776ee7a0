import { createHmac, randomBytes } from 'node:crypto';
import { isIPv6 } from 'node:net';
import type { RateLimiterMemory } from 'rate-limiter-flexible';
import type { Refused, Result } from '../../aggregates/refusal.ts';
import { refusedForNow } from '../../aggregates/refusal.ts';
import { nameKeyOf } from '../../aggregates/user/fields.ts';

type AttemptLimit = { attempts: number; windowMs: number };

/** Counts that all nodes share. It gives nothing while they are out of reach. */
export interface SharedCounts {
  count(name: string, windowMs: number): Promise<Count | undefined>;
}

type Count = { count: number; leftMs: number; takeBack(): Promise<unknown> };

/** Many people may share an address. */
const ADDRESS_FACTOR = 5;
/**
 * Keys are hashed onto this many counters. That bounds the memory and forgets nothing, whereas a flood of names could
 * push a guessed-at one out of a cache.
 */
const COUNTERS = 2 ** 16;
const SALT_BYTES = 16;

type Kind = 'username' | 'loginAddress' | 'registrationAddress';

/** One subscriber has a whole /64 of IPv6. */
export function networkOf(address: string): string {
  if (!isIPv6(address) || address.includes('.')) return address.replace(/^::ffff:/i, '');
  const [head = [], tail = []] = address.split('::').map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return groups
    .slice(0, 4)
    .map((group) => Number.parseInt(group, 16))
    .join(':');
}

const tooMany = (what: string, waitMs: number): Refused =>
  refusedForNow('RATE_LIMITED', `Too many ${what} (AUTH_LOGIN_ATTEMPTS).`, waitMs);

/** Limits logins and registrations. An attempt counts before it is made, so a burst gains nothing. */
export class Attempts {
  private readonly salt = randomBytes(SALT_BYTES);
  private limiters: Promise<Record<Kind, RateLimiterMemory>> | undefined;

  constructor(
    private readonly limit: AttemptLimit,
    private readonly shared?: SharedCounts,
  ) {}

  /** Only a wrong password stays counted. */
  async logIn<Value>(username: string, address: string, attempt: () => Promise<Result<Value>>): Promise<Result<Value>> {
    const counts = await Promise.all([
      this.count('username', nameKeyOf(username)),
      this.count('loginAddress', networkOf(address)),
    ]);
    const waits = counts.flatMap(({ waitMs }) => waitMs ?? []);
    let wasWrong = false;
    try {
      const result = waits.length > 0 ? tooMany('failed logins', Math.max(...waits)) : await attempt();
      wasWrong = !result.ok && result.refusal.code === 'AUTH_INVALID_CREDENTIALS';
      return result;
    } finally {
      if (!wasWrong) await Promise.all(counts.map(({ takeBack }) => takeBack()));
    }
  }

  async register<Value>(address: string, attempt: () => Promise<Result<Value>>): Promise<Result<Value>> {
    const { waitMs } = await this.count('registrationAddress', networkOf(address));
    return waitMs === undefined ? attempt() : tooMany('registrations from this address', waitMs);
  }

  /** `waitMs` is there only if this attempt is over the limit. */
  private async count(kind: Kind, key: string): Promise<{ waitMs?: number; takeBack(): Promise<unknown> }> {
    this.limiters ??= this.createLimiters();
    const limiter = (await this.limiters)[kind];
    const counter = createHmac('sha256', this.salt).update(key).digest().readUInt32BE() % COUNTERS;
    // The process counts too, so that a guesser gains nothing when the shared counts are lost.
    const { consumedPoints, msBeforeNext } = await limiter.penalty(counter);
    const own: Count = { count: consumedPoints, leftMs: msBeforeNext, takeBack: () => limiter.reward(counter) };
    const countedAtMs = Date.now();
    const shared = await this.shared?.count(`${kind} ${key}`, this.limit.windowMs);
    const counts = shared ? [own, shared] : [own];
    const waits = counts.filter(({ count }) => count > limiter.points).map(({ leftMs }) => leftMs);
    return {
      waitMs: waits.length > 0 ? Math.max(...waits) : undefined,
      takeBack: () =>
        Promise.all(counts.map(({ leftMs, takeBack }) => Date.now() < countedAtMs + leftMs && takeBack())),
    };
  }

  /** Not at the start, to which the library would add 40 ms. */
  private async createLimiters(): Promise<Record<Kind, RateLimiterMemory>> {
    const { RateLimiterMemory } = await import('rate-limiter-flexible');
    const { attempts, windowMs } = this.limit;
    const limiter = (points: number): RateLimiterMemory => new RateLimiterMemory({ points, duration: windowMs / 1000 });
    const forAddress = attempts * ADDRESS_FACTOR;
    return { username: limiter(attempts), loginAddress: limiter(forAddress), registrationAddress: limiter(forAddress) };
  }
}
