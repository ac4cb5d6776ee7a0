import type { Principal } from '../../aggregates/principal.ts';
import type { Result } from '../../aggregates/refusal.ts';
import { userFor } from '../../aggregates/user/access.ts';
import { isUserId, nameKeyOf, USER_ID_PREFIX } from '../../aggregates/user/fields.ts';
import { type Issuance, standingOf } from '../../aggregates/user/standing.ts';
import { type ActiveUser, initial, type User } from '../../aggregates/user/state.ts';
import { bearsName } from '../../aggregates/user/username.ts';
import type { Accounts } from './accounts.ts';

/** Its streams are empty. Reading them makes an unknown name cost as much as a known one. */
export const NOBODY = `${USER_ID_PREFIX}nobody`;

export const loadUser = async ({ users }: Accounts, userId: string): Promise<User> =>
  isUserId(userId) ? users.load(userId) : initial;

export const findUser = async (accounts: Accounts, who: Principal, userId: string): Promise<Result<ActiveUser>> =>
  userFor(who, userId, await loadUser(accounts, userId));

export async function userNamed({ users, usernames }: Accounts, username: string): Promise<ActiveUser | undefined> {
  const nameKey = nameKeyOf(username);
  const { claim } = await usernames.load(nameKey);
  const user = await users.load(claim?.userId ?? NOBODY);
  return user.status === 'active' && bearsName(user, nameKey) ? user : undefined;
}

/** It reads the log each time, so what any process has revoked counts at once. */
export const currentStanding = async (
  accounts: Accounts,
  bearer: Principal,
  issuance: Issuance,
): Promise<Result<Principal>> => standingOf(bearer, issuance, await loadUser(accounts, bearer.id));
