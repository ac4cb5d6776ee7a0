import type { JWTPayload } from 'jose';
import { z } from 'zod';
import { PrincipalId } from '../../aggregates/identifiers.ts';
import { MAX_GRANTS, ownerOf, type Principal, RESERVED_ID_PREFIX } from '../../aggregates/principal.ts';
import { describeProblems, ok, problemsOf, type Result, refused } from '../../aggregates/refusal.ts';
import type { Issuance } from '../../aggregates/user/standing.ts';

// GoAI's ids are numbers. One too large to be exact stays a number and is refused, since it could pass for another.
const Name = z.preprocess((value) => (Number.isSafeInteger(value) ? String(value) : value), PrincipalId);
const UserId = Name.refine((id) => !id.startsWith(RESERVED_ID_PREFIX), `must not start with "${RESERVED_ID_PREFIX}"`);

const grants = (fromText: (text: string) => string[]): z.ZodType<string[]> =>
  z.preprocess(
    (value) => (typeof value === 'string' ? fromText(value).filter(Boolean) : (value ?? [])),
    z.array(PrincipalId).max(MAX_GRANTS),
  );

const Claims = z.object({
  sub: UserId.nullish(),
  user_id: UserId.nullish(),
  tenant: Name.nullish(),
  // Not split, so that the role "team admin" makes nobody an admin.
  roles: grants((text) => [text]),
  scope: grants((text) => text.split(' ')),
});

/** Who a token's claims name. The caller has checked its signature. */
export function principalOf(payload: unknown): Result<Principal> {
  const { data, error } = Claims.safeParse(payload);
  if (error) {
    return refused('AUTH_INVALID_TOKEN', `The token's claims are not valid. ${describeProblems(problemsOf(error))}.`);
  }
  const id = data.sub ?? data.user_id;
  if (!id) return refused('AUTH_INVALID_TOKEN', 'The token names no user. Give it the claim sub or user_id.');
  const owner = ownerOf({ id, tenant: data.tenant ?? undefined });
  return ok({ ...owner, roles: data.roles, scopes: data.scope, attributes: {} });
}

export const issuanceOf = ({ iat, refold_password_id }: JWTPayload): Issuance => ({
  issuedAtMs: iat === undefined ? undefined : iat * 1000,
  passwordId: typeof refold_password_id === 'string' ? refold_password_id : undefined,
});
