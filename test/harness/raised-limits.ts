/** Tests poll far faster than a client may. Those of the rate limits set their own. */
export const RAISED_LIMITS = { RATE_LIMIT_REQUESTS_PER_SECOND: '1000000', RATE_LIMIT_BURST: '1000000' };
