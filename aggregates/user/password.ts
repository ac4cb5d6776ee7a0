import { ok, type Result } from '../refusal.ts';
import { unknownEvent } from '../stored-event.ts';
import { isDecided, type User } from './state.ts';

/** A hash is stored first, and is in force only once the user's own stream names it, at that revision. */
type StoredHash = { passwordId: string; revision: number; hash: string };
export type Hashes = readonly StoredHash[];

export type PasswordEvent =
  | { type: 'HashStored'; at: string; content: StoredHash }
  /** Holds all that is still needed, so that the events before it can be erased. */
  | { type: 'HashesDropped'; at: string; content: { kept: Hashes } };

export type PasswordCommand =
  | ({ type: 'StoreHash' } & StoredHash)
  /** `user` may be out of date: a later hash has a later revision, and so is kept. */
  | { type: 'DropUnused'; user: User };

export const initial: Hashes = [];

const isInForce = (user: User, { passwordId }: StoredHash): boolean =>
  user.status === 'active' && user.passwordId === passwordId;

export const hashInForce = (user: User, hashes: Hashes): string | undefined =>
  hashes.find((stored) => isInForce(user, stored))?.hash;

export function evolve(hashes: Hashes, event: PasswordEvent): Hashes {
  switch (event.type) {
    case 'HashStored':
      return [...hashes.filter(({ passwordId }) => passwordId !== event.content.passwordId), event.content];
    case 'HashesDropped':
      return event.content.kept;
    default:
      return unknownEvent(event);
  }
}

export function decide(hashes: Hashes, command: PasswordCommand, at: string): Result<PasswordEvent[]> {
  if (command.type === 'DropUnused') {
    const kept = hashes.filter(
      (stored) => isInForce(command.user, stored) || !isDecided(command.user, stored.revision),
    );
    return ok(kept.length === hashes.length ? [] : [{ type: 'HashesDropped', at, content: { kept } }]);
  }
  const { passwordId, revision, hash } = command;
  const isStored = hashes.some((stored) => stored.passwordId === passwordId && stored.revision >= revision);
  return ok(isStored ? [] : [{ type: 'HashStored', at, content: { passwordId, revision, hash } }]);
}
