import { z } from 'zod';
import { type RateLimitSettings, SCOPES } from '../../gateways/governance/rate-limits.ts';
import type { OutboundSettings } from '../../gateways/outbound/outbound.ts';
import { listOrNone, milliseconds, number, type Read, wholeNumber, yesOrNo } from './values.ts';

const MIN_PER_SECOND = 0.0001;
const MOST = 1e9;

const perSecond = number(
  `a number from ${MIN_PER_SECOND} to ${MOST}`,
  (rate) => rate >= MIN_PER_SECOND && rate <= MOST,
);

const scopeList = listOrNone.pipe(z.array(z.enum(SCOPES, `must be none, or list some of ${SCOPES.join(', ')}`)));

/** SERVICE_GOVERNANCE_ENABLE turns off both the rate limits of callers and the breakers before other servers. */
export function readGovernance(read: Read): { rateLimits: RateLimitSettings; breaker: OutboundSettings['breaker'] } {
  const rateLimits: RateLimitSettings = {
    perSecond: read('RATE_LIMIT_REQUESTS_PER_SECOND', perSecond) ?? 20,
    burst: read('RATE_LIMIT_BURST', wholeNumber(1, MOST)) ?? 40,
    maxKeys: read('RATE_LIMIT_MAX_KEYS', wholeNumber(1)) ?? 10_000,
    scopes: read('RATE_LIMIT_SCOPES', scopeList) ?? ['api', 'a2a', 'agui'],
  };
  const breaker = {
    failures: read('CIRCUIT_FAILURE_THRESHOLD', wholeNumber(1)) ?? 3,
    openMs: read('CIRCUIT_OPEN_TIMEOUT_SECONDS', milliseconds(0.01)) ?? 10_000,
    maxTargets: read('CIRCUIT_MAX_TARGETS', wholeNumber(1)) ?? 1024,
  };
  const isOn = read('SERVICE_GOVERNANCE_ENABLE', yesOrNo) ?? true;
  return isOn ? { rateLimits, breaker } : { rateLimits: { ...rateLimits, scopes: [] }, breaker: undefined };
}
