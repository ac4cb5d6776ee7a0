import type { Request, Response } from 'express';
import type { Owner } from '../../aggregates/principal.ts';
import { type Refusal, refusedForNow } from '../../aggregates/refusal.ts';
import { networkOf } from '../identity/attempts.ts';
import type { Buckets } from './buckets.ts';

export const SCOPES = ['api', 'a2a', 'agui', 'mcp'] as const;
type Scope = (typeof SCOPES)[number];

export type RateLimitSettings = { perSecond: number; burst: number; maxKeys: number; scopes: readonly Scope[] };

export type Metered = {
  scope: Scope;
  /** One of a few names that the server chose, never the client's text. */
  route: string;
  /** Answers a request that is over the limit, if the envelope does not. */
  refuse?(res: Response, refusal: Refusal): void;
};

/** Counts a request against its caller, or against its address if it has none. */
export type LimitRate = (req: Request, metered: Metered, caller?: Owner) => Promise<Refusal | undefined>;

/** No agent's code is as long. */
const MAX_AGENT_LENGTH = 200;

export const rateLimiter =
  ({ perSecond, burst, scopes }: RateLimitSettings, buckets: Buckets): LimitRate =>
  async (req, { scope, route }, caller) => {
    if (!scopes.includes(scope)) return undefined;
    const who = caller ? [caller.id, caller.tenant] : networkOf(req.ip ?? '');
    const agent = String(req.params.agent_code ?? '').slice(0, MAX_AGENT_LENGTH);
    const waitMs = await buckets.take(JSON.stringify([scope, who, agent, route]), { perMs: perSecond / 1000, burst });
    if (waitMs === 0) return undefined;
    const why = `Too many requests: this route takes ${perSecond} a second (RATE_LIMIT_REQUESTS_PER_SECOND).`;
    return refusedForNow('RATE_LIMITED', why, waitMs).refusal;
  };
