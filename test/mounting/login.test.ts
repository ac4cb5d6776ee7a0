import { app } from 'refold';
import { expect, onTestFinished, test, vi } from 'vitest';
import { open, token } from '../harness/server.ts';
import { never } from '../library/bank.ts';
import { send } from '../rest/raw-http.ts';
import { refusal } from '../rest/shop.ts';
import { ALL, byToken, mount, USERS } from './host.ts';

const DOORS = ['/api/runs', '/api/agents/clerk/agui', '/a2a/agents/clerk/message:send', '/mcp'];

test("with nobody logged in every gateway answers 401, even to a token of refold's own", async () => {
  const { as } = await mount({ expose: ALL });
  for (const stranger of [as(undefined), as(await token('root', { roles: ['admin'] }))]) {
    for (const path of DOORS) expect((await stranger.post(path, {})).status, path).toBe(401);
  }
});

test('an authenticate that throws, hangs or gives no principal fails its own request, and only the log says why', async () => {
  const cycle = {};
  cycle.self = cycle;
  const faults = [
    [() => JSON.parse('{hunter2'), 500, 'authenticate threw'],
    [() => Promise.reject(new Error('hunter2')), 500, 'hunter2'],
    [never, 503, 'authenticateTimeoutMs'],
    [() => true, 500, 'authenticate must return'],
    [() => ({ id: 7 }), 500, 'id:'],
    [() => ({ id: 'refold:app' }), 500, 'must not start with'],
    [() => ({ id: 'ada', roles: ['admin'], tenantId: 'acme' }), 500, 'tenantId'],
    [() => ({ id: 'ada', roles: ['admin'], tenant: null }), 500, 'tenant:'],
    [() => ({ id: 'ada', roles: ['admin'], tenant: '' }), 500, 'tenant:'],
    [() => ({ id: 'ada', roles: 'not-admin' }), 500, 'roles:'],
    [() => ({ id: 'ada', attributes: { since: new Date() } }), 500, 'attributes.since'],
    [() => ({ id: 'ada', attributes: cycle }), 500, 'circular'],
  ];
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => stderr.mockRestore());
  const { as } = await mount({
    expose: ALL,
    env: { LOG_LEVEL: 'error' },
    authenticateTimeoutMs: 30,
    authenticate: (req) => byToken(req) ?? faults[req.get('x-fault')][0](),
  });
  for (const [index, [, status, cause]] of faults.entries()) {
    for (const path of DOORS) {
      const [failed, beside] = await Promise.all([
        as(undefined).post(path, {}, { 'x-fault': index }),
        as('ada').get('/api/threads/none/messages'),
      ]);
      expect([failed.status, beside.body.code], `${cause} at ${path}`).toEqual([status, 'THREAD_NOT_FOUND']);
      expect(failed.text).not.toMatch(/hunter2|authenticate/);
      const logged = stderr.mock.calls.flat().filter((line) => line.includes(failed.headers.get('x-trace-id')));
      expect(logged).toEqual([expect.stringContaining(cause)]);
    }
  }
});

test('a misspelt option is refused at the start', async () => {
  await expect(open(app({}), { expose: ['A2A'] })).rejects.toThrow('expose');
  await expect(open(app({}), { authenticate: 'cookie' })).rejects.toThrow('authenticate');
});

test("a page of another origin cannot use the browser's session, unless it is listed", async () => {
  const listed = 'https://app.shop.example';
  const shop = await mount({ expose: ALL, authenticate: () => USERS.ada, env: { CORS_ORIGINS: listed } });
  const body = JSON.stringify({ agent_code: 'clerk', input: 'Hi' });
  const post = (path, headers) =>
    send(shop.url + path, { method: 'POST', headers: { 'content-type': 'application/json', ...headers }, body });

  for (const headers of [
    { origin: 'https://other.example' },
    { origin: 'null' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'https://blog.shop.example', 'sec-fetch-site': 'same-site' },
    { origin: shop.origin, 'sec-fetch-site': 'cross-site' },
  ]) {
    for (const path of [...DOORS, '/api/runs/r/cancel']) expect((await post(path, headers)).status, path).toBe(403);
    expect(await send(`${shop.url}/api/threads`, { headers })).toMatchObject(
      refusal(403, 'AUTH_FORBIDDEN', 'CORS_ORIGINS'),
    );
  }
  expect(await shop.as('ada').list('/api/runs')).toEqual([]);

  const behindProxy = { origin: 'https://shop.example', 'sec-fetch-site': 'same-origin' };
  for (const headers of [{}, { origin: shop.origin }, behindProxy]) {
    expect((await post('/api/runs', headers)).status).toBe(202);
  }
  expect(await post('/api/runs', { origin: listed, 'sec-fetch-site': 'same-site' })).toMatchObject({
    status: 202,
    headers: { 'access-control-allow-origin': listed, 'access-control-allow-credentials': 'true' },
  });
});
