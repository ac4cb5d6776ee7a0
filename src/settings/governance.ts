import { z } from 'zod';
import { type RateLimitSettings, SCOPES } from '../../gateways/governance/rate-limits.ts';
import { number, type Read, wholeNumber, yesOrNo } from './values.ts';

const MIN_PER_SECOND = 0.0001;
const MOST = 1e9;

const perSecond = number(
  `a number from ${MIN_PER_SECOND} to ${MOST}`,
  (rate) => rate >= MIN_PER_SECOND && rate <= MOST,
);

const scopeList = z
  .string()
  .toLowerCase()
  .transform((list) => list.split(/[\s,]+/).filter((word) => word && word !== 'none'))
  .pipe(z.array(z.enum(SCOPES, `must be none, or list some of ${SCOPES.join(', ')}`)));

export function readRateLimits(read: Read): RateLimitSettings {
  const scopes = read('RATE_LIMIT_SCOPES', scopeList) ?? ['api', 'a2a', 'agui'];
  return {
    perSecond: read('RATE_LIMIT_REQUESTS_PER_SECOND', perSecond) ?? 20,
    burst: read('RATE_LIMIT_BURST', wholeNumber(1, MOST)) ?? 40,
    maxKeys: read('RATE_LIMIT_MAX_KEYS', wholeNumber(1)) ?? 10_000,
    scopes: read('SERVICE_GOVERNANCE_ENABLE', yesOrNo) === false ? [] : scopes,
  };
}
