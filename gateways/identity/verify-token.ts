import { createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from 'jose';
import { LRUCache } from 'lru-cache';
import { ok, type Refused, type Result, refused } from '../../aggregates/refusal.ts';

/** Which tokens are believed: those signed with the secret, or with a key of the set, or either. */
export type Trust = { secret?: string; jwksUrl?: string; issuer?: string; audience?: string[] };

export const SECRET_ALGORITHM = 'HS256';
const KEY_SET_ALGORITHMS = [
  ...['RS', 'PS', 'ES'].flatMap((family) => [`${family}256`, `${family}384`, `${family}512`]),
  'EdDSA',
  'Ed25519',
];

/** Checking a signature is a tenth of a short request. A key that left the set is believed this much longer. */
const REMEMBERED = { ttl: 5000, maxSize: 4_000_000 };

/** An outside issuer also signs for other services, so the one that a token names must be known to be this one. */
const UNKNOWN_AUDIENCE = refused(
  'AUTH_INVALID_TOKEN',
  'The token names an audience (aud), and this server has none. If it is meant for this server, set JWT_AUDIENCE to it.',
);

class KeySetUnavailable extends Error {}

/** Tells an issuer's outage from a bad token, so that a client tries again and does not sign its user out. */
function keySetAt(url: string): JWTVerifyGetKey {
  const keySet = createRemoteJWKSet(new URL(url));
  return (header, token) =>
    keySet(header, token).catch((cause: unknown) => {
      if (cause instanceof errors.JWKSNoMatchingKey || cause instanceof errors.JWKSMultipleMatchingKeys) throw cause;
      throw new KeySetUnavailable('The key set at JWT_JWKS_URL could not be read. Try again shortly.', { cause });
    });
}

function refusalFor(error: unknown): Refused {
  if (error instanceof KeySetUnavailable) return refused('SERVICE_UNAVAILABLE', error.message);
  if (error instanceof errors.JWTExpired) return refused('AUTH_INVALID_TOKEN', 'The token has expired. Get a new one.');
  if (error instanceof errors.JOSEError)
    return refused('AUTH_INVALID_TOKEN', `The token is not valid: ${error.message}.`);
  throw error;
}

export function createVerifier(trust: Trust): (token: string) => Promise<Result<JWTPayload>> {
  const { secret, jwksUrl, issuer, audience } = trust;
  // Each algorithm has one source of keys, so a public key can never serve as a secret.
  const keySources = new Map<string, JWTVerifyGetKey>();
  if (secret) keySources.set(SECRET_ALGORITHM, () => Buffer.from(secret));
  if (jwksUrl) {
    const keySet = keySetAt(jwksUrl);
    for (const algorithm of KEY_SET_ALGORITHMS) keySources.set(algorithm, keySet);
  }
  const keyFor: JWTVerifyGetKey = (header, token) => {
    const source = keySources.get(header.alg);
    if (!source) throw new errors.JOSEAlgNotAllowed('this server has no key for its algorithm');
    return source(header, token);
  };
  const verified = new LRUCache<string, JWTPayload>(REMEMBERED);
  return async (token) => {
    const known = verified.get(token);
    if (known && Date.now() < Number(known.exp) * 1000) return ok(known);
    return jwtVerify(token, keyFor, { issuer, audience, requiredClaims: ['exp'] }).then(
      ({ payload, protectedHeader }) => {
        if (!audience && payload.aud !== undefined && protectedHeader.alg !== SECRET_ALGORITHM) return UNKNOWN_AUDIENCE;
        verified.set(token, payload, { size: token.length });
        return ok(payload);
      },
      refusalFor,
    );
  };
}
