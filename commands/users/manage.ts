import type { Principal } from '../../aggregates/principal.ts';
import { ok, type Result } from '../../aggregates/refusal.ts';
import { ADMINS_ONLY, managesUsers, NO_SUCH_USER } from '../../aggregates/user/access.ts';
import type { Grants, Profile } from '../../aggregates/user/decide.ts';
import { USER_ID_DIGITS, USER_ID_PREFIX } from '../../aggregates/user/fields.ts';
import type { ActiveUser, User } from '../../aggregates/user/state.ts';
import type { Accounts } from './accounts.ts';
import { apply, type Request } from './apply.ts';
import { findUser } from './find.ts';

type Sender = { caller: Principal; traceId: string };
type UserFields = Profile & Grants & { password: string };

const PASSWORD_ID_DIGITS = 24;

async function hashed({ hasher, ids }: Accounts, password: string): Promise<Result<Required<Request>['password']>> {
  const hash = await hasher.hash(password);
  return hash.ok ? ok({ passwordId: ids.hex(PASSWORD_ID_DIGITS), hash: hash.value }) : hash;
}

function stillActive(user: Result<User>): Result<ActiveUser> {
  if (!user.ok) return user;
  return user.value.status === 'active' ? ok(user.value) : NO_SUCH_USER;
}

export async function addUser(
  accounts: Accounts,
  { caller: by, traceId }: Sender,
  { password: text, ...fields }: UserFields,
): Promise<Result<ActiveUser>> {
  // A refusal must not cost a hash.
  if (!managesUsers(by)) return ADMINS_ONLY;
  const hash = await hashed(accounts, text);
  if (!hash.ok) return hash;
  const password = hash.value;
  const userId = USER_ID_PREFIX + accounts.ids.hex(USER_ID_DIGITS);
  const intent = { ...fields, type: 'RegisterUser', userId, by, passwordId: password.passwordId } as const;
  return stillActive(await apply(accounts, { intent, password, traceId }));
}

/** A field that is absent stays as it is. */
export async function changeUser(
  accounts: Accounts,
  { caller: by, traceId }: Sender,
  userId: string,
  { password: text, ...fields }: Partial<UserFields>,
): Promise<Result<ActiveUser>> {
  const found = await findUser(accounts, by, userId);
  if (!found.ok) return found;
  const hash = text === undefined ? ok(undefined) : await hashed(accounts, text);
  if (!hash.ok) return hash;
  const password = hash.value;
  const intent = { ...fields, type: 'ChangeUser', userId, by, passwordId: password?.passwordId } as const;
  return stillActive(await apply(accounts, { intent, password, traceId }));
}

export const deleteUser = (accounts: Accounts, { caller, traceId }: Sender, userId: string): Promise<Result<User>> =>
  apply(accounts, { intent: { type: 'DeleteUser', userId, by: caller }, traceId });
