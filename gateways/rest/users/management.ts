import { z } from 'zod';
import { PrincipalId } from '../../../aggregates/identifiers.ts';
import { ok, type Result } from '../../../aggregates/refusal.ts';
import { ADMINS_ONLY, managesUsers } from '../../../aggregates/user/access.ts';
import { Email, Roles, Scopes } from '../../../aggregates/user/fields.ts';
import type { ActiveUser } from '../../../aggregates/user/state.ts';
import { findUser } from '../../../commands/users/find.ts';
import { addUser, changeUser, deleteUser } from '../../../commands/users/manage.ts';
import { type UserRow, userRow } from '../../../projections/tables/users.ts';
import type { Route } from '../../http/route.ts';
import { jsonRoute, type Reply } from '../json-route.ts';
import { TablePaging, tablePage } from '../paging.ts';
import { Registration } from './sign-in.ts';

const UserParams = z.object({ id: z.string() });

const NewUser = Registration.extend({
  roles: Roles.optional(),
  scopes: Scopes.optional(),
  tenant: PrincipalId.nullish().describe("By default the admin's own. It never changes."),
});

const UserChanges = NewUser.extend({ email: Email.nullable() })
  .partial()
  .refine((fields) => Object.keys(fields).length > 0, 'Send any of username, email, password, roles and scopes.');

const UserResponse = z.object({
  id: z.string(),
  username: z.string(),
  email: z.string().nullable(),
  tenant: z.string().nullable(),
  roles: z.array(z.string()),
  scopes: z.array(z.string()),
  created_at: z.iso.datetime(),
  updated_at: z.iso.datetime(),
});

const shown = ({ user_id, ...row }: UserRow): object => ({ id: user_id, ...row });

const userReply = (user: Result<ActiveUser>): Result<Reply> =>
  user.ok ? ok({ data: shown(userRow(user.value)) }) : user;

export const MANAGEMENT_ROUTES: Route[] = [
  jsonRoute({
    method: 'post',
    path: '/api/users',
    summary: 'Add a user.',
    permission: 'user:manage',
    body: NewUser,
    status: 201,
    response: UserResponse,
    handle: async (request, { accounts }) => userReply(await addUser(accounts, request, request.body)),
  }),
  jsonRoute({
    method: 'get',
    path: '/api/users',
    summary: 'List users, newest first.',
    permission: 'user:manage',
    query: TablePaging,
    response: z.array(UserResponse),
    async handle({ caller, query }, { tables }) {
      if (!managesUsers(caller)) return ADMINS_ONLY;
      const page = await tables.listUsers(caller, query);
      return page.ok ? tablePage(ok({ ...page.value, rows: page.value.rows.map(shown) })) : page;
    },
  }),
  jsonRoute({
    method: 'get',
    path: '/api/users/:id',
    summary: 'Read a user. Anyone but oneself needs user:manage.',
    permission: 'user:read_self',
    params: UserParams,
    response: UserResponse,
    handle: async ({ caller, params }, { accounts }) => userReply(await findUser(accounts, caller, params.id)),
  }),
  jsonRoute({
    method: 'put',
    path: '/api/users/:id',
    summary: 'Change the fields that are sent. Roles, scopes and anyone but oneself need user:manage.',
    permission: 'user:update_self',
    params: UserParams,
    body: UserChanges,
    response: UserResponse,
    handle: async (request, { accounts }) =>
      userReply(await changeUser(accounts, request, request.params.id, request.body)),
  }),
  jsonRoute({
    method: 'delete',
    path: '/api/users/:id',
    summary: 'Delete a user, and erase their name, email and password. Their threads and runs stay.',
    permission: 'user:manage',
    params: UserParams,
    response: z.object({ id: z.string() }),
    async handle(request, { accounts }) {
      const { id } = request.params;
      const deleted = await deleteUser(accounts, request, id);
      return deleted.ok ? ok({ data: { id } }) : deleted;
    },
  }),
];
