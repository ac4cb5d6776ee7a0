import { sameJson } from '../json.ts';
import { administers, type Principal } from '../principal.ts';
import { invalid, ok, type Refused, type Result, refused } from '../refusal.ts';
import { ADMINS_ONLY, managesUsers, NO_SUCH_USER, userFor } from './access.ts';
import type { UserEvent } from './events.ts';
import { isDecided, type User } from './state.ts';

/** A null tenant is none. An absent one is the admin's own for a new user, and unchanged for any other. */
export type Grants = { roles?: string[]; scopes?: string[]; tenant?: string | null };
export type Profile = { username: string; email?: string | null };

type Sent = { userId: string; by: Principal };
type RegisterUser = Sent & Profile & Grants & { type: 'RegisterUser'; passwordId: string };
type ChangeUser = Sent & Partial<Profile> & Grants & { type: 'ChangeUser'; passwordId?: string };
type DeleteUser = Sent & { type: 'DeleteUser' };

export type Intent = RegisterUser | ChangeUser | DeleteUser;

/** `revision` is the one for which the change's username and password were set aside. */
export type UserCommand = (Intent | { type: 'AbandonChange' }) & { revision: number };

type Stamp = { at: string; revision: number };

export const OVERTAKEN: Refused = refused('SERVICE_UNAVAILABLE', 'The user is being changed by others. Try again.');

const distinct = (names: readonly string[]): string[] => [...new Set(names)];

function register(user: User, command: RegisterUser, stamp: Stamp): Result<UserEvent[]> {
  const { userId, by, username, email = null, passwordId, roles = [], scopes = [] } = command;
  const tenant = command.tenant === undefined ? by.tenant : (command.tenant ?? undefined);
  if (!managesUsers(by)) return ADMINS_ONLY;
  if (!administers(by, { id: userId, tenant })) {
    return refused('AUTH_FORBIDDEN', 'An admin of a tenant may add users only to that tenant. Leave out "tenant".');
  }
  // The id is random, so a user who is there came from this very command.
  if (user.status !== 'new') return ok([]);
  const grants = { tenant, roles: distinct(roles), scopes: distinct(scopes) };
  return ok([{ type: 'UserRegistered', ...stamp, userId, passwordId, ...grants, content: { username, email } }]);
}

function change(found: User, command: ChangeUser, stamp: Stamp): Result<UserEvent[]> {
  const { userId, by, username, email, passwordId, tenant } = command;
  const setsGrants = [command.roles, command.scopes, tenant].some((field) => field !== undefined);
  if (setsGrants && !managesUsers(by)) return ADMINS_ONLY;
  const seen = userFor(by, userId, found);
  if (!seen.ok) return seen;
  const user = seen.value;
  if (tenant !== undefined && tenant !== (user.tenant ?? null)) {
    return invalid({
      field: 'tenant',
      reason: "cannot be changed, since the user's runs belong to it: add a new user",
    });
  }
  const [roles, scopes] = [distinct(command.roles ?? user.roles), distinct(command.scopes ?? user.scopes)];
  const events: UserEvent[] = [];
  if (username !== undefined && username !== user.username) {
    events.push({ type: 'UserRenamed', ...stamp, content: { username } });
  }
  if (email !== undefined && email !== user.email) events.push({ type: 'EmailChanged', ...stamp, content: { email } });
  if (passwordId !== undefined && passwordId !== user.passwordId) {
    events.push({ type: 'PasswordChanged', ...stamp, passwordId });
  }
  if (!sameJson([roles, scopes], [user.roles, user.scopes])) {
    events.push({ type: 'GrantsChanged', ...stamp, roles, scopes, by: by.id });
  }
  return ok(events);
}

function remove(user: User, { userId, by }: DeleteUser, stamp: Stamp): Result<UserEvent[]> {
  if (!managesUsers(by)) return ADMINS_ONLY;
  if (user.status === 'new' || !administers(by, user)) return NO_SUCH_USER;
  if (user.status === 'deleted') return ok([]);
  return ok([{ type: 'UserDeleted', ...stamp, userId, tenant: user.tenant, by: by.id }]);
}

function eventsOf(user: User, command: UserCommand, stamp: Stamp): Result<UserEvent[]> {
  switch (command.type) {
    case 'RegisterUser':
      return register(user, command, stamp);
    case 'ChangeUser':
      return change(user, command, stamp);
    case 'DeleteUser':
      return remove(user, command, stamp);
    case 'AbandonChange':
      return ok(isDecided(user, stamp.revision) ? [] : [{ type: 'ChangeAbandoned', ...stamp }]);
  }
}

export function decide(user: User, command: UserCommand, at: string): Result<UserEvent[]> {
  const { revision } = command;
  const decision = eventsOf(user, command, { at, revision });
  return decision.ok && decision.value.length > 0 && revision !== user.revision + 1 ? OVERTAKEN : decision;
}
