import { ok, type Refused, type Result, refused } from '../refusal.ts';
import { unknownEvent } from '../stored-event.ts';
import { nameKeyOf } from './fields.ts';
import { isDecided, type User } from './state.ts';

/** A name is claimed first, and is the user's only once the user's own stream says so, at that revision. */
export type Claim = { userId: string; revision: number; at: string };
export type Reservation = { claim?: Claim };

export type UsernameEvent = ({ type: 'UsernameClaimed' } & Claim) | { type: 'UsernameReleased'; at: string };

export type UsernameCommand =
  | { type: 'ClaimUsername'; userId: string; revision: number }
  /** `user` may be out of date: a later claim has a later revision, and so is kept. */
  | { type: 'ReleaseIfUnused'; userId: string; user: User; nameKey: string };

export const NAME_TAKEN: Refused = refused('USER_ALREADY_EXISTS', 'This username is taken. Choose another.');

export const initial: Reservation = {};

export const bearsName = (user: User, nameKey: string): boolean =>
  user.status === 'active' && nameKeyOf(user.username) === nameKey;

export function evolve(_reservation: Reservation, event: UsernameEvent): Reservation {
  switch (event.type) {
    case 'UsernameClaimed':
      return { claim: { userId: event.userId, revision: event.revision, at: event.at } };
    case 'UsernameReleased':
      return initial;
    default:
      return unknownEvent(event);
  }
}

export function decide({ claim }: Reservation, command: UsernameCommand, at: string): Result<UsernameEvent[]> {
  const { userId } = command;
  if (command.type === 'ReleaseIfUnused') {
    const { user, nameKey } = command;
    const isUnused = claim?.userId === userId && isDecided(user, claim.revision) && !bearsName(user, nameKey);
    return ok(isUnused ? [{ type: 'UsernameReleased', at }] : []);
  }
  const { revision } = command;
  if (claim && claim.userId !== userId) return NAME_TAKEN;
  return ok(claim && claim.revision >= revision ? [] : [{ type: 'UsernameClaimed', at, userId, revision }]);
}
