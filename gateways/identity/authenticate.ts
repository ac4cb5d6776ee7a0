import type { Request } from 'express';
import type { Principal } from '../../aggregates/principal.ts';
import { ok, type Result, refused } from '../../aggregates/refusal.ts';
import type { Issuance } from '../../aggregates/user/standing.ts';
import { issuanceOf, principalOf } from './claims.ts';
import { createVerifier, type Trust } from './verify-token.ts';

/** Says who sent a request, without reading its body. */
export type Authenticate = (req: Request) => Promise<Result<Principal>>;

type AuthenticatorOptions = Trust & {
  /** Who a request with no Authorization header is. A bad token is refused all the same. */
  anonymous?: Principal;
  /** Adds what is stored about a token's user, or refuses a token that has been revoked. */
  standing?(bearer: Principal, issuance: Issuance): Promise<Result<Principal>>;
};

const BEARER = /^Bearer +(\S+)$/i;

export function createAuthenticator({ anonymous, standing, ...trust }: AuthenticatorOptions): Authenticate {
  const verify = createVerifier(trust);
  return async ({ headers: { authorization } }) => {
    if (authorization === undefined) {
      return anonymous
        ? ok(anonymous)
        : refused('AUTH_MISSING_TOKEN', 'This route needs a token. Send "Authorization: Bearer TOKEN".');
    }
    const token = BEARER.exec(authorization)?.[1];
    if (!token) return refused('AUTH_INVALID_TOKEN', 'The Authorization header must read "Bearer TOKEN".');
    const claims = await verify(token);
    if (!claims.ok) return claims;
    const bearer = principalOf(claims.value);
    return bearer.ok && standing ? standing(bearer.value, issuanceOf(claims.value)) : bearer;
  };
}
