import { expect, test } from 'vitest';
import { openOffice, statusesOf, TWO_REQUESTS, turnedAway } from './office.ts';

const tooMany = (body) => ({ status: 429, waits: true, body });
const message = expect.stringContaining('RATE_LIMIT_REQUESTS_PER_SECOND');

test('each user, agent and route has a bucket, and each protocol refuses in its own shape', async () => {
  const office = await openOffice({ ...TWO_REQUESTS, RATE_LIMIT_SCOPES: 'api,a2a,agui,mcp' });
  const ada = await office.as('ada');
  expect(await statusesOf(3, (n) => ada.call('GET', `/api/runs/r${n}`))).toEqual([404, 404, 429]);
  expect(await statusesOf(2, () => ada.start('echo'))).toEqual([202, 202]);
  expect(turnedAway(await ada.start('echo'))).toMatchObject(tooMany({ code: 'RATE_LIMITED', message }));
  for (const other of [await office.as('bob'), await office.as('ada', { tenant: 'acme' })]) {
    expect((await other.start('echo')).status).toBe(202);
  }

  expect(await statusesOf(3, () => ada.agui('echo'))).toEqual([200, 200, 429]);
  expect((await ada.agui('asker')).status).toBe(200);

  const { id } = (await ada.send('slow')).body.task;
  expect((await ada.sendRpc('slow')).status).toBe(200);
  expect(turnedAway(await ada.send('slow'))).toMatchObject(tooMany({ error: { status: 'RESOURCE_EXHAUSTED' } }));
  expect(turnedAway(await ada.sendRpc('slow', 'SendStreamingMessage'))).toMatchObject(
    tooMany({ jsonrpc: '2.0', id: 7, error: { message } }),
  );
  // An id that looks like an operation is still an id.
  const get = (n) => ada.call('GET', `/a2a/agents/slow/tasks/${['send', 'cancel', 'list'][n]}`);
  expect(await statusesOf(3, get)).toEqual([404, 404, 429]);
  expect((await ada.rpc('slow', 'CancelTask', { id })).body.result.id).toBe(id);

  expect(await statusesOf(2, () => ada.mcp('echo', { message: 'Hi' }))).toEqual([200, 200]);
  expect(turnedAway(await ada.mcp('echo'))).toMatchObject(tooMany({ jsonrpc: '2.0', error: { message } }));
});

test('strangers are limited by address, and probes and local delegations not at all', async () => {
  const { api, as, runtime } = await openOffice(TWO_REQUESTS);
  const strangers = {
    'GET /api/runs': 401,
    'POST /auth/login': 400,
    'GET /a2a/agents/echo/.well-known/agent-card.json': 200,
    'POST /a2a/agents/echo': 401,
    'POST /a2a/agents/lead/callbacks/tasks/t': 404,
  };
  for (const [route, status] of Object.entries(strangers)) {
    expect(await statusesOf(3, () => api(...route.split(' '))), route).toEqual([status, status, 429]);
  }
  expect((await (await as('ada')).call('GET', '/api/runs')).status).toBe(200);
  expect(await statusesOf(3, () => api('GET', '/ping'))).toEqual([200, 200, 200]);
  for (let count = 0; count < 4; count++) expect((await runtime.run('lead', 'Go.')).output).toBe('Hi');
});

test.for([{ RATE_LIMIT_SCOPES: 'a2a' }, { SERVICE_GOVERNANCE_ENABLE: 'off' }])('%j leaves REST alone', async (env) => {
  const { api } = await openOffice({ ...TWO_REQUESTS, ...env });
  expect(await statusesOf(3, () => api('GET', '/api/runs'))).toEqual([401, 401, 401]);
});

test('a bucket refills, and no more are remembered than RATE_LIMIT_MAX_KEYS', async () => {
  const quick = await openOffice({ RATE_LIMIT_BURST: '1', RATE_LIMIT_REQUESTS_PER_SECOND: '10' });
  const status = async () => (await quick.api('GET', '/api/runs')).status;
  await expect.poll(status, { interval: 1 }).toBe(429);
  await expect.poll(status).toBe(401);

  const { api } = await openOffice({ ...TWO_REQUESTS, RATE_LIMIT_MAX_KEYS: '1' });
  const paths = ['runs', 'runs', 'runs', 'threads', 'runs'];
  expect(await statusesOf(5, (n) => api('GET', `/api/${paths[n]}`))).toEqual([401, 401, 429, 401, 401]);
});
