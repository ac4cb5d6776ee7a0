import { ok, type Refused, type Result, refused } from '../../aggregates/refusal.ts';
import { hashInForce } from '../../aggregates/user/password.ts';
import type { ActiveUser } from '../../aggregates/user/state.ts';
import type { Accounts } from './accounts.ts';
import { NOBODY, userNamed } from './find.ts';

const WRONG: Refused = refused('AUTH_INVALID_CREDENTIALS', 'The username or the password is wrong.');

/** An unknown user gets the same answer as a wrong password, after the same work. */
export async function logIn(accounts: Accounts, username: string, password: string): Promise<Result<ActiveUser>> {
  const user = await userNamed(accounts, username);
  const hashes = await accounts.passwords.load(user?.id ?? NOBODY);
  const matches = await accounts.hasher.verify(user && hashInForce(user, hashes), password);
  if (!matches.ok) return matches;
  return user && matches.value ? ok(user) : WRONG;
}
