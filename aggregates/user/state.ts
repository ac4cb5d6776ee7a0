import { unknownEvent } from '../stored-event.ts';
import type { UserEvent } from './events.ts';

export type ActiveUser = {
  status: 'active';
  revision: number;
  id: string;
  tenant?: string;
  username: string;
  email: string | null;
  roles: string[];
  scopes: string[];
  /** Which hash in the user's password stream is in force. It is random, and says nothing of the password. */
  passwordId: string;
  passwordChangedAt?: string;
  createdAt: string;
  updatedAt: string;
};

export type User =
  | { status: 'new'; revision: number }
  | ActiveUser
  | { status: 'deleted'; revision: number; id: string; tenant?: string };

export const initial: User = { status: 'new', revision: 0 };

/** Whether a change that was meant to be this revision has either taken effect or never will. */
export const isDecided = (user: User, revision: number): boolean =>
  user.status === 'deleted' || user.revision >= revision;

export function evolve(user: User, event: UserEvent): User {
  const { at, revision } = event;
  const changed = (fields: Partial<ActiveUser>): User => {
    if (user.status !== 'active') throw new Error(`${event.type} needs a registered user.`);
    return { ...user, ...fields, revision, updatedAt: at };
  };
  switch (event.type) {
    case 'UserRegistered': {
      const { userId: id, tenant, passwordId, roles, scopes, content } = event;
      const times = { createdAt: at, updatedAt: at };
      return { status: 'active', revision, id, tenant, passwordId, roles, scopes, ...content, ...times };
    }
    case 'UserRenamed':
    case 'EmailChanged':
      return changed(event.content);
    case 'PasswordChanged':
      return changed({ passwordId: event.passwordId, passwordChangedAt: at });
    case 'GrantsChanged':
      return changed({ roles: event.roles, scopes: event.scopes });
    case 'ChangeAbandoned':
      return { ...user, revision };
    case 'UserDeleted':
      return { status: 'deleted', revision, id: event.userId, tenant: event.tenant };
    default:
      return unknownEvent(event);
  }
}
