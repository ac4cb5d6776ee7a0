import { administers, type Principal } from '../principal.ts';
import { ok, type Refused, type Result, refused } from '../refusal.ts';
import { hasPermission } from './permissions.ts';
import type { ActiveUser, User } from './state.ts';

// These rules hold whatever RBAC_ENABLE says, or a member could make themselves an admin.

export const NO_SUCH_USER: Refused = refused('USER_NOT_FOUND', 'There is no such user. Check the id.');

export const ADMINS_ONLY: Refused = refused(
  'AUTH_FORBIDDEN',
  'Only an admin may manage users, or set roles, scopes or a tenant (user:manage).',
);

export const managesUsers = (who: Principal): boolean => hasPermission(who, 'user:manage');

/** The user, for themselves and for their admins. No refusal tells whether the user exists. */
export function userFor(who: Principal, userId: string, user: User): Result<ActiveUser> {
  if (who.id !== userId && !managesUsers(who)) return ADMINS_ONLY;
  return user.status === 'active' && (who.id === userId || administers(who, user)) ? ok(user) : NO_SUCH_USER;
}
