import { idInStream } from '../../aggregates/identifiers.ts';
import type { Principal } from '../../aggregates/principal.ts';
import { upcast } from '../../aggregates/stored-event.ts';
import type { UserEvent } from '../../aggregates/user/events.ts';
import { isUserId } from '../../aggregates/user/fields.ts';
import { type ActiveUser, evolve, initial } from '../../aggregates/user/state.ts';
import type { EventLog } from '../ports.ts';
import { json, name, optional, type RowOf, type Table, time } from './columns.ts';
import type { StreamFold } from './stream-fold.ts';
import { applying } from './unappliable.ts';
import { type Condition, maySeeRow } from './visibility.ts';

const USER_ORDER = ['created_at', 'user_id'] as const;

export const users = {
  name: 'users',
  comment: 'One row per user who logs in with a password. A deleted user has none.',
  columns: {
    user_id: name('The user, as in the other tables.'),
    tenant: optional(name("The user's tenant.")),
    username: name('The name to log in with. It is unique, whatever its case.'),
    email: optional(name("The user's address.")),
    created_at: time('When the user was registered.'),
    updated_at: time('When the user was last changed.'),
    roles: json('The stored roles, as an array. Every user is also a member.'),
    scopes: json('The stored scopes, as an array.'),
  },
  key: ['user_id'],
  indexes: [USER_ORDER, ['tenant', ...USER_ORDER]],
} satisfies Table;

export type UserRow = RowOf<typeof users>;

export const userRow = (user: ActiveUser): UserRow => ({
  user_id: user.id,
  tenant: user.tenant ?? null,
  username: user.username,
  email: user.email,
  created_at: user.createdAt,
  updated_at: user.updatedAt,
  roles: user.roles,
  scopes: user.scopes,
});

/** A stream that is read may be ahead of the batch. That is safe, because its later events put the row again. */
export const userFold =
  (log: EventLog): StreamFold =>
  async (events, put, remove) => {
    const [first] = events;
    if (!isUserId(idInStream('user', first.stream) ?? '')) return;
    const history = first.version === 1 ? events : await log.read(first.stream, 0);
    const user = applying(first, () => history.map(upcast<UserEvent>).reduce(evolve, initial));
    if (user.status === 'active') put(users, userRow(user));
    if (user.status === 'deleted') remove(users, { user_id: user.id });
  };

/** Not `Listing`, whose file imports this one through the list of all tables. */
type UserListing = { table: typeof users; order: typeof USER_ORDER; direction: 'desc'; where: Condition[] };

export const userListing = (who: Principal): UserListing => ({
  table: users,
  order: USER_ORDER,
  direction: 'desc',
  where: [maySeeRow(who)],
});
