import { type StreamKind, streamName } from '../../aggregates/identifiers.ts';
import type { UserEvent } from '../../aggregates/user/events.ts';
import { type Change, type ChangeEvent, OPEN_CHANGES_ID } from '../../aggregates/user/open-changes.ts';
import type { PasswordEvent } from '../../aggregates/user/password.ts';
import { isDecided, type User } from '../../aggregates/user/state.ts';
import type { Claim, UsernameEvent } from '../../aggregates/user/username.ts';
import type { Accounts } from './accounts.ts';

// Everything here may be done twice, and by several processes at once.

/** A change that has taken this long is abandoned. If its process lives after all, it only has to try again. */
export const STALLED_AFTER_MS = 15_000;

type Marker = (UserEvent | UsernameEvent | PasswordEvent | ChangeEvent)['type'];

/** Either way in time, since the other process's clock may have been ahead. */
const hasStalled = ({ clock }: Accounts, at: string): boolean =>
  Math.abs(Date.parse(clock.now()) - Date.parse(at)) >= STALLED_AFTER_MS;

async function eraseUpTo({ store }: Accounts, marker: Marker, kind: StreamKind, id: string): Promise<void> {
  const stream = streamName(kind, id);
  const events = await store.read(stream, 0);
  const last = events.findLast(({ event }) => event.type === marker);
  if (last && last !== events[0]) await store.eraseBefore(stream, last.version);
}

/** The user, once the change has taken effect or never can. */
async function decided({ users }: Accounts, { userId, revision }: Claim, traceId: string): Promise<User> {
  await users.send(userId, { type: 'AbandonChange', revision, traceId });
  return users.load(userId);
}

/** Frees the name if its holder does not use it, and gives the claim that is left. */
export async function vacateName(accounts: Accounts, nameKey: string, traceId: string): Promise<Claim | undefined> {
  const { users, usernames } = accounts;
  const { claim } = await usernames.load(nameKey);
  if (!claim) return undefined;
  const { userId } = claim;
  const user = hasStalled(accounts, claim.at) ? await decided(accounts, claim, traceId) : await users.load(userId);
  await usernames.send(nameKey, { type: 'ReleaseIfUnused', userId, user, nameKey, traceId });
  return (await usernames.load(nameKey)).claim;
}

async function eraseLeftovers(accounts: Accounts, change: Change, user: User, traceId: string): Promise<void> {
  const { userId, nameKeys } = change;
  await accounts.passwords.send(userId, { type: 'DropUnused', user, traceId });
  await eraseUpTo(accounts, 'HashesDropped', 'password', userId);
  for (const nameKey of nameKeys) {
    await accounts.usernames.send(nameKey, { type: 'ReleaseIfUnused', userId, user, nameKey, traceId });
    await eraseUpTo(accounts, 'UsernameReleased', 'username', nameKey);
  }
  if (user.status === 'deleted') await eraseUpTo(accounts, 'UserDeleted', 'user', userId);
}

/** Ends a change, whether or not it took effect: what it set aside in vain, or has replaced, is freed and erased. */
export async function settle(accounts: Accounts, change: Change, traceId: string): Promise<void> {
  await eraseLeftovers(accounts, change, await decided(accounts, change, traceId), traceId);
  await accounts.openChanges.send(OPEN_CHANGES_ID, { type: 'CloseChange', change, traceId });
  await eraseUpTo(accounts, 'ChangeClosed', 'user', OPEN_CHANGES_ID);
}

/** Finishes what crashes and outages have left. A young change stays open, since its process may still be writing. */
export async function settleOpenChanges(accounts: Accounts): Promise<void> {
  for (const change of await accounts.openChanges.load(OPEN_CHANGES_ID)) {
    const user = await accounts.users.load(change.userId);
    if (hasStalled(accounts, change.at)) await settle(accounts, change, change.changeId);
    else if (isDecided(user, change.revision)) await eraseLeftovers(accounts, change, user, change.changeId);
  }
  await eraseUpTo(accounts, 'ChangeClosed', 'user', OPEN_CHANGES_ID);
}
