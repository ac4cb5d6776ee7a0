import { agent, app, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect } from 'vitest';
import { z } from 'zod';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { serve, token } from '../harness/server.ts';

export const PASSWORD = 'correct horse battery';

const whoami = tool({ input: z.object({}), readOnly: true, run: (_input, { principal }) => principal });
const model = scriptedModel(
  ({ toolResults: [result] }) => result?.text ?? { toolCalls: [{ name: 'desk.whoami', input: {} }] },
);
const DESK = app({
  agents: [agent({ name: 'clerk', model, services: [service({ name: 'desk', tools: { whoami } })] })],
});

export const details = (username, more = {}) => ({
  username,
  email: `${username}@example.com`,
  password: PASSWORD,
  ...more,
});

export const outcome = ({ status, body }) => [status, body.code];

/** A server with open registration. Pass `env` of another to share that one's store. */
export async function desk(env = {}) {
  const server = await serve(DESK, { env: { AUTH_REGISTRATION: 'open', ...env } });
  const as = (bearer) => (method, path, body) => server.api(method, path, { token: bearer, body });
  const root = as(await token('root', { roles: ['admin'] }));
  const register = (username, more) => server.api('POST', '/auth/register', { body: details(username, more) });
  const login = (username, password = PASSWORD) => server.api('POST', '/auth/login', { body: { username, password } });

  /** Adds a user and logs them in. */
  async function user(username, more) {
    const { id } = (await root('POST', '/api/users', details(username, more))).body.data;
    const bearer = (await login(username)).body.data.token;
    return { id, path: `/api/users/${id}`, token: bearer, call: as(bearer) };
  }

  /** The principal that a tool is given. */
  async function principalOf(bearer) {
    const { run_id } = (await as(bearer)('POST', '/api/runs', { agent_code: 'clerk', input: 'Who?' })).body.data;
    const read = async () => (await root('GET', `/api/runs/${run_id}`)).body.data;
    await expect.poll(async () => (await read()).status).toBe('success');
    return JSON.parse((await read()).output);
  }

  return { ...server, as, root, register, login, user, principalOf };
}

export async function wholeLog(url) {
  const store = await openEventStore(url);
  try {
    return await store.readAll(null, 100_000);
  } finally {
    await store.close();
  }
}

export const hashesIn = (events) => [...new Set(JSON.stringify(events).match(/\$argon2[^"]+/g))];
