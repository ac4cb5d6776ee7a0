import { z } from 'zod';
import { APP_PRINCIPAL } from '../../../aggregates/principal.ts';
import { ok, refused } from '../../../aggregates/refusal.ts';
import { Email, Password, Username } from '../../../aggregates/user/fields.ts';
import { logIn } from '../../../commands/users/log-in.ts';
import { addUser } from '../../../commands/users/manage.ts';
import type { Route } from '../../http/route.ts';
import { signLoginToken } from '../../identity/sign-token.ts';
import { jsonRoute, publicJsonRoute } from '../json-route.ts';

const MAX_CREDENTIAL_LENGTH = 1024;

/** Not held to the rules for a new user: whatever breaks them is simply wrong. */
const Credential = z.string().min(1).max(MAX_CREDENTIAL_LENGTH);

export const Registration = z.object({ username: Username, email: Email, password: Password });

const CLOSED = refused(
  'AUTH_FORBIDDEN',
  'Registration is closed. Ask an admin for an account: "refold user add" or POST /api/users makes one. ' +
    'AUTH_REGISTRATION=open lets anyone register.',
);

const NO_SECRET = refused(
  'SERVICE_UNAVAILABLE',
  'This server cannot sign a token. Set JWT_SECRET, or bring a token from the issuer that the server trusts.',
);

export const SIGN_IN_ROUTES: Route[] = [
  publicJsonRoute({
    method: 'post',
    path: '/auth/register',
    summary: 'Register as a member, if AUTH_REGISTRATION is open.',
    body: Registration,
    status: 201,
    response: z.object({ user_id: z.string(), username: z.string() }),
    async handle({ body: { username, email, password }, address, traceId }, { accounts, signIn }) {
      if (!signIn.registrationIsOpen) return CLOSED;
      const user = await signIn.attempts.register(address, () =>
        addUser(accounts, { caller: APP_PRINCIPAL, traceId }, { username, email, password }),
      );
      return user.ok ? ok({ data: { user_id: user.value.id, username } }) : user;
    },
  }),
  publicJsonRoute({
    method: 'post',
    path: '/auth/login',
    summary: 'Get a token that lasts a day.',
    body: z.object({ username: Credential, password: Credential }),
    response: z.object({ token: z.string() }),
    async handle({ body: { username, password }, address }, { accounts, signIn: { signer, attempts } }) {
      if (!signer) return NO_SECRET;
      const user = await attempts.logIn(username, address, () => logIn(accounts, username, password));
      return user.ok ? ok({ data: { token: await signLoginToken(signer, user.value) } }) : user;
    },
  }),
  jsonRoute({
    method: 'get',
    path: '/api/protected',
    summary: 'Check a token, and learn whose it is.',
    response: z.object({ message: z.string(), user_id: z.string() }),
    handle: async ({ caller }) => ok({ data: { message: 'The token is valid.', user_id: caller.id } }),
  }),
];
