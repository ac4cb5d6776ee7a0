import { ok, type Result } from '../../aggregates/refusal.ts';
import { decide, type Intent, OVERTAKEN } from '../../aggregates/user/decide.ts';
import { nameKeyOf } from '../../aggregates/user/fields.ts';
import { type Change, OPEN_CHANGES_ID } from '../../aggregates/user/open-changes.ts';
import type { User } from '../../aggregates/user/state.ts';
import { NAME_TAKEN } from '../../aggregates/user/username.ts';
import type { Accounts } from './accounts.ts';
import { loadUser } from './find.ts';
import { settle, vacateName } from './settle.ts';

// A change spans three streams, and one append decides it: the one to the user's own, at the expected revision.
// Before it the name is claimed and the hash stored; after it whatever is unused is erased.

export type Request = { intent: Intent; password?: { passwordId: string; hash: string }; traceId: string };

const MAX_TRIES = 16;
const CHANGE_ID_DIGITS = 24;

function namesMoved(user: User, intent: Intent): { taken?: string; givenUp?: string } {
  const held = user.status === 'active' ? nameKeyOf(user.username) : undefined;
  if (intent.type === 'DeleteUser') return { givenUp: held };
  const wanted = intent.username === undefined ? held : nameKeyOf(intent.username);
  return wanted === held ? {} : { taken: wanted, givenUp: held };
}

async function write(accounts: Accounts, request: Request, revision: number, nameKey?: string): Promise<Result<User>> {
  const { intent, password, traceId } = request;
  const { userId } = intent;
  if (nameKey !== undefined) {
    const claimed = await accounts.usernames.send(nameKey, { type: 'ClaimUsername', userId, revision, traceId });
    if (!claimed.ok) return claimed;
  }
  if (password) await accounts.passwords.send(userId, { type: 'StoreHash', ...password, revision, traceId });
  const sent = await accounts.users.send(userId, { ...intent, revision, traceId });
  return sent.ok ? ok(sent.value.state) : sent;
}

async function tryOnce(accounts: Accounts, request: Request): Promise<Result<User>> {
  const { intent, traceId } = request;
  const { userId } = intent;
  const user = await loadUser(accounts, userId);
  const [revision, at] = [user.revision + 1, accounts.clock.now()];
  const foreseen = decide(user, { ...intent, revision }, at);
  if (!foreseen.ok) return foreseen;
  if (foreseen.value.length === 0) return ok(user);

  const { taken, givenUp } = namesMoved(user, intent);
  const claim = taken === undefined ? undefined : await vacateName(accounts, taken, traceId);
  if (claim && claim.userId !== userId) return NAME_TAKEN;

  const nameKeys = [taken, givenUp].filter((key) => key !== undefined);
  const change: Change = { changeId: accounts.ids.hex(CHANGE_ID_DIGITS), userId, revision, nameKeys, at };
  await accounts.openChanges.send(OPEN_CHANGES_ID, { type: 'OpenChange', change, traceId });
  const written = await write(accounts, request, revision, taken);
  await settle(accounts, change, traceId);
  return written;
}

async function tryWhileOvertaken(accounts: Accounts, request: Request): Promise<Result<User>> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const result = await tryOnce(accounts, request);
    if (result !== OVERTAKEN) return result;
  }
  return OVERTAKEN;
}

/** Changes to one user take turns within the process, so that only another process can overtake one. */
export function apply(accounts: Accounts, request: Request): Promise<Result<User>> {
  const { lastInLine } = accounts;
  const { userId } = request.intent;
  const ownTurn = (): Promise<Result<User>> => tryWhileOvertaken(accounts, request);
  const applied = (lastInLine.get(userId) ?? Promise.resolve()).then(ownTurn, ownTurn);
  lastInLine.set(userId, applied);
  return applied.finally(() => lastInLine.get(userId) === applied && lastInLine.delete(userId));
}
