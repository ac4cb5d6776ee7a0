import { ownerOf, type Principal } from '../principal.ts';
import { ok, type Refused, type Result, refused } from '../refusal.ts';
import type { ActiveUser, User } from './state.ts';

/** What a token says of itself. Only a token from logging in has a `passwordId`. */
export type Issuance = { issuedAtMs?: number; passwordId?: string };

const revoked = (why: string): Refused => refused('AUTH_INVALID_TOKEN', `The token is no longer valid: ${why}.`);

/** A token's time is in whole seconds, so one from the very second of the change counts as older. */
function predatesPassword(user: ActiveUser, { issuedAtMs = 0, passwordId }: Issuance): boolean {
  if (passwordId !== undefined) return passwordId !== user.passwordId;
  return user.passwordChangedAt !== undefined && issuedAtMs <= Date.parse(user.passwordChangedAt);
}

/** Who a token's bearer is now, given what is stored about the user that it names. */
export function standingOf(bearer: Principal, issuance: Issuance, user: User): Result<Principal> {
  if (user.status === 'new' && issuance.passwordId === undefined) return ok(bearer);
  if (user.status !== 'active') return revoked('its user does not exist any more');
  if (predatesPassword(user, issuance)) return revoked('the password has changed. Log in again');
  // Or what was granted in one tenant would count in another.
  if (bearer.tenant !== undefined && bearer.tenant !== user.tenant) return revoked("its tenant is not its user's");
  return ok({
    ...bearer,
    ...ownerOf(user),
    roles: [...new Set([...bearer.roles, ...user.roles])],
    scopes: [...new Set([...bearer.scopes, ...user.scopes])],
  });
}
