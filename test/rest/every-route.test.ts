import { Validator } from '@seriousme/openapi-schema-validator';
import express from 'express';
import { expect, onTestFinished, test, vi } from 'vitest';
import { HttpOnDemand } from '../../src/http/on-demand.ts';
import { apiAt } from '../harness/server.ts';
import { mockServer } from '../mcp-servers/mock-server.ts';
import { cardServer } from '../registry/card-server.ts';
import { contractOf } from './openapi.ts';
import { listen } from './raw-http.ts';
import { approvalOf, openShop } from './shop.ts';

/** All but nobody and the foreign admin are of the owner's tenant. */
const CALLERS = ['nobody', 'stranger', 'foreignAdmin', 'owner', 'tenantAdmin', 'admin'];

const ANYONE = [200, 200, 200, 200, 200, 200];
const SIGNED_IN = [401, 200, 200, 200, 200, 200];
const OWNED = [401, 404, 404, 200, 200, 200];
const STARTS = [401, 404, 404, 202, 202, 202];
const ADMINS = [401, 403, 200, 403, 200, 200];

const STATUSES = {
  'GET /ping': ANYONE,
  'GET /healthz': ANYONE,
  'GET /readyz': ANYONE,
  'GET /metrics': ANYONE,
  'GET /openapi.json': ANYONE,
  'POST /auth/register': [201, 201, 201, 201, 201, 201],
  'POST /auth/login': ANYONE,
  'GET /api/protected': SIGNED_IN,
  'GET /api/status': ADMINS,
  'POST /api/users': [401, 403, 201, 403, 201, 201],
  'GET /api/users': ADMINS,
  'GET /api/users/:id': [401, 403, 404, 200, 200, 200],
  'PUT /api/users/:id': [401, 403, 404, 200, 200, 200],
  'DELETE /api/users/:id': [401, 403, 404, 403, 200, 200],
  'POST /api/agents': [401, 201, 201, 201, 201, 201],
  'GET /api/agents': SIGNED_IN,
  'GET /api/agents/:agent_code': OWNED,
  'PUT /api/agents/:agent_code': OWNED,
  'POST /api/agents/:agent_code/activate': OWNED,
  'POST /api/agents/:agent_code/deactivate': OWNED,
  'POST /api/agents/:agent_code/workflows': [401, 404, 404, 201, 201, 201],
  'GET /api/agents/:agent_code/workflows': OWNED,
  'GET /api/agents/:agent_code/workflows/:version': OWNED,
  'PUT /api/agents/:agent_code/workflows/:version': OWNED,
  'POST /api/agents/:agent_code/workflows/:version/activate': OWNED,
  'POST /api/agents/:agent_code/workflows/:version/deactivate': OWNED,
  'POST /api/agents/from-card': [401, 201, 201, 201, 201, 201],
  'GET /api/agents/:agent_code/capabilities': OWNED,
  'POST /api/agents/:agent_code/capabilities': [401, 404, 404, 201, 201, 201],
  'PUT /api/agents/:agent_code/capabilities/:code': OWNED,
  'POST /api/agents/:agent_code/capabilities/:code/deactivate': OWNED,
  'GET /api/agents/:agent_code/endpoints': OWNED,
  'POST /api/agents/:agent_code/endpoints': [401, 404, 404, 201, 201, 201],
  'PUT /api/agents/:agent_code/endpoints/:code': OWNED,
  'POST /api/agents/:agent_code/endpoints/:code/health-check': OWNED,
  'POST /api/agents/:agent_code/endpoints/:code/deactivate': OWNED,
  'POST /api/mcp/servers': [401, 201, 201, 201, 201, 201],
  'GET /api/mcp/servers': SIGNED_IN,
  'GET /api/mcp/servers/:code': OWNED,
  'GET /api/mcp/servers/:code/tools': OWNED,
  'PUT /api/mcp/servers/:code': OWNED,
  'POST /api/mcp/servers/:code/health-check': OWNED,
  'POST /api/mcp/servers/:code/deactivate': OWNED,
  'GET /api/agents/published': SIGNED_IN,
  'POST /api/agents/:agent_code/agui': SIGNED_IN,
  'GET /api/copilotkit/info': SIGNED_IN,
  'POST /api/copilotkit/agent/:agent_code/run': SIGNED_IN,
  'POST /api/copilotkit/agent/:agent_code/connect': SIGNED_IN,
  'POST /api/copilotkit/agent/:agent_code/stop/:thread_id': SIGNED_IN,
  'POST /api/chat': SIGNED_IN,
  'POST /api/runs': [401, 202, 202, 202, 202, 202],
  'POST /api/events/:topic': ADMINS,
  'GET /api/runs': SIGNED_IN,
  'GET /api/runs/:id': OWNED,
  'GET /api/runs/:id/steps': OWNED,
  'GET /api/runs/:id/workflow': OWNED,
  'GET /api/runs/:id/timeline': OWNED,
  'GET /api/runs/:id/request': [401, 404, 404, 403, 200, 200],
  'GET /api/stats': SIGNED_IN,
  'GET /api/runs/:id/events': OWNED,
  'GET /api/runs/:id/stream': OWNED,
  'GET /api/runs/:id/loops': OWNED,
  'GET /api/runs/:id/trace': OWNED,
  'POST /api/runs/:id/cancel': OWNED,
  'POST /api/runs/:id/resume': OWNED,
  'POST /api/runs/:id/feedback': OWNED,
  'POST /api/runs/:id/retry': STARTS,
  'POST /api/runs/:id/fork': [401, 404, 404, 403, 202, 202],
  'POST /api/runs/:id/replay': STARTS,
  'POST /api/threads/:id/replay': STARTS,
  'GET /api/loops/:id': OWNED,
  'GET /api/loops/:id/evaluations': OWNED,
  'GET /api/approvals': SIGNED_IN,
  'GET /api/threads': SIGNED_IN,
  'GET /api/threads/:id/messages': OWNED,
  'DELETE /api/threads/:id': OWNED,
};

const PASSWORD = 'a long password';

const routesOf = (router) =>
  router.stack
    .flatMap(({ route }) => Object.keys(route?.methods ?? {}).map((method) => `${method.toUpperCase()} ${route.path}`))
    .filter((route) => !route.startsWith('OPTIONS') && !route.includes(' /a2a/'));

test('every route gives each kind of caller its status, in the shape that OpenAPI describes', async () => {
  const loading = vi.spyOn(HttpOnDemand.prototype, 'routers');
  onTestFinished(() => loading.mockRestore());
  const shop = await openShop({ AUTH_REGISTRATION: 'open', OUTBOUND_ALLOW: 'loopback' });
  const routes = routesOf((await loading.mock.results[0].value).outward);
  expect(routes.toSorted()).toEqual(Object.keys(STATUSES).sort());
  const expectDescribed = contractOf((await shop.api('GET', '/openapi.json')).body);

  let count = 0;
  const newUser = () => ({ username: `user-${++count}`, email: `${count}@example.com`, password: PASSWORD });
  const admin = await shop.as('root', { roles: ['admin'] });
  const addUser = async () => (await admin.post('/api/users', { ...newUser(), tenant: 'acme' })).body.data;
  const user = await addUser();
  const owner = await shop.as(user.id, { tenant: 'acme' });
  const callers = {
    nobody: {},
    stranger: await shop.as('bob', { tenant: 'acme' }),
    foreignAdmin: await shop.as('gil', { tenant: 'globex', roles: ['admin'], scopes: ['*'] }),
    owner,
    tenantAdmin: await shop.as('tia', { tenant: 'acme', roles: ['admin'] }),
    admin,
  };
  const newRun = () => owner.run('support', { run_id: `id-${++count}`, thread_id: `id-${count}` });
  const shared = await newRun();
  const definition = { entry_node: 'only', nodes: [{ key: 'only', type: 'noop' }] };
  await owner.post('/api/agents', { agent_code: 'stored', name: 'Stored' });
  for (const version of [1, 2]) await owner.post('/api/agents/stored/workflows', { version, definition });
  await owner.post('/api/agents/stored/workflows/1/activate');
  const capability = { name: 'Work', capability_type: 'workflow', version: '1' };
  for (const capability_code of ['work', 'spare'])
    await owner.post('/api/agents/stored/capabilities', { ...capability, capability_code });
  const { url: address } = await cardServer();
  await owner.post('/api/agents/stored/endpoints', { endpoint_code: 'spare', address });
  const server = { name: 'Tools', endpoint: (await mockServer()).url };
  await owner.post('/api/mcp/servers', { ...server, server_code: 'spare' });
  await owner.post('/api/mcp/servers/spare/health-check');
  const bodies = {
    'POST /api/mcp/servers': () => ({ ...server, server_code: `code-${++count}` }),
    'PUT /api/mcp/servers/:code': () => server,
    'POST /api/agents/from-card': () => ({ card_url: address, agent_code: `agent-${++count}` }),
    'POST /api/agents/:agent_code/capabilities': () => ({ ...capability, capability_code: `code-${++count}` }),
    'PUT /api/agents/:agent_code/capabilities/:code': () => capability,
    'POST /api/agents/:agent_code/endpoints': () => ({ address, endpoint_code: `code-${++count}` }),
    'PUT /api/agents/:agent_code/endpoints/:code': () => ({ address }),
    'POST /api/agents': () => ({ agent_code: `agent-${++count}`, name: 'New' }),
    'PUT /api/agents/:agent_code': () => ({ name: 'Renamed' }),
    'POST /api/agents/:agent_code/workflows': () => ({ version: ++count, definition }),
    'PUT /api/agents/:agent_code/workflows/:version': () => ({ definition }),
    'POST /auth/register': newUser,
    'POST /auth/login': () => ({ username: user.username, password: PASSWORD }),
    'POST /api/users': newUser,
    'PUT /api/users/:id': () => ({ email: `${++count}@example.com` }),
    'POST /api/agents/:agent_code/agui': () => ({ messages: [{ id: 'm', role: 'user', content: 'Hello' }] }),
    'POST /api/copilotkit/agent/:agent_code/run': () => ({ messages: [{ id: 'm', role: 'user', content: 'Hello' }] }),
    'POST /api/copilotkit/agent/:agent_code/connect': () => ({ threadId: shared.run_id }),
    'POST /api/copilotkit/agent/:agent_code/stop/:thread_id': () => ({}),
    'POST /api/chat': () => ({ messages: [{ role: 'user', content: 'Hello' }] }),
    'POST /api/runs': () => ({ agent_code: 'echo', input: 'Hello' }),
    'POST /api/events/:topic': () => ({ text: 'Hello' }),
    'POST /api/runs/:id/resume': approvalOf,
    'POST /api/runs/:id/feedback': () => ({ rating: 'up' }),
  };

  const found = {};
  for (const route of routes) {
    const [method, path] = route.split(' ');
    found[route] = [];
    // What a call has used up is replaced, so that each caller meets the same.
    let isUsedUp = method !== 'GET' && method !== 'PUT' && path.includes(':id');
    const usesUp = isUsedUp;
    let [run, userId] = [shared, user.id];
    for (const caller of CALLERS) {
      if (isUsedUp && path.startsWith('/api/users')) userId = (await addUser()).id;
      else if (isUsedUp) run = await (path.endsWith('/feedback') ? owner.run('echo') : newRun());
      if (isUsedUp && /(retry|replay)$/.test(path)) await owner.post(`/api/runs/${run.run_id}/cancel`);
      const id =
        { users: caller === 'owner' ? user.id : userId, loops: `${run.run_id}:2.1` }[path.split('/')[2]] ?? run.run_id;
      const body = bodies[route]?.(run);
      const url = path
        .replace(':id', id)
        .replace(':topic', 'news')
        .replace(':agent_code', /\/(agui|run)$/.test(path) ? 'echo' : 'stored')
        .replace(':thread_id', 'idle')
        .replace(':code', 'spare')
        .replace(':version', '2');
      const response = await shop.api(method, url, { token: callers[caller].token, body });
      found[route].push(response.status);
      expectDescribed(route, body, response);
      if (response.status < 300 && !path.includes(':id') && ['stranger', 'foreignAdmin'].includes(caller)) {
        expect(response.text, `${route} to the ${caller}`).not.toContain(user.id);
      }
      isUsedUp = usesUp && response.status < 300;
    }
  }
  expect(found).toEqual(STATUSES);
});

test('with RBAC off, managing still needs an admin, and ownership still applies', async () => {
  const shop = await openShop({ RBAC_ENABLE: 'false' });
  const bob = await shop.as('bob');
  await (await shop.as('ada')).run('echo', { run_id: 'r' });
  const answers = [
    bob.get('/api/status'),
    bob.get('/api/users'),
    bob.post('/api/users', {}),
    bob.delete('/api/users/ada'),
    bob.get('/api/runs/r'),
  ];
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([403, 403, 403, 403, 404]);
});

test('the OpenAPI document is valid, has the comments of the tables, and leads to the routes under a prefix', async () => {
  const shop = await openShop();
  const host = await listen(express().use('/v1/:team', shop.runtime.router));
  const { body: document } = await apiAt(host)('GET', '/v1/blue/openapi.json');
  const validator = new Validator();
  expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
  expect(validator.version).toBe('3.1');
  expect(() => validator.resolveRefs()).not.toThrow();

  const operations = Object.entries(document.paths).flatMap(([path, item]) =>
    Object.values(item).map((operation) => ({ path, ...operation })),
  );
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(Object.keys(STATUSES).length);
  for (const { path, parameters } of operations) {
    const named = parameters.filter((parameter) => parameter.in === 'path' && parameter.required);
    expect(named.map(({ name }) => `{${name}}`)).toEqual(path.match(/{\w+}/g) ?? []);
  }
  const open = operations.filter(({ security }) => security.length === 0).map(({ path }) => path);
  expect(open.sort()).toEqual([
    '/auth/login',
    '/auth/register',
    '/healthz',
    '/metrics',
    '/openapi.json',
    '/ping',
    '/readyz',
  ]);
  expect(document.paths['/api/runs'].post.parameters).toContainEqual(
    expect.objectContaining({ name: 'idempotency-key', in: 'header' }),
  );
  expect(document.components.schemas.Run.properties.trace_id.description).toBe(
    'The trace of the request that started it.',
  );

  expect(document.servers).toEqual([{ url: '/v1/blue' }]);
  expect((await apiAt(host + document.servers[0].url)('GET', '/ping')).status).toBe(200);
  expect((await shop.api('GET', '/openapi.json')).body.servers).toEqual([{ url: '/' }]);
});

test('after an erasure, the thread and its run are gone by id, and their listed rows hold no text', async () => {
  const shop = await openShop();
  const expectDescribed = contractOf((await shop.api('GET', '/openapi.json')).body);
  const ada = await shop.as('ada');
  await ada.run('echo', { run_id: 'x', thread_id: 'x', input: 'A secret' });
  await expect
    .poll(async () => (await ada.delete('/api/threads/x')).body.data)
    .toEqual({ thread_id: 'x', erased: true });
  for (const route of Object.keys(STATUSES).filter((route) => /^GET \/api\/(runs|threads|loops)/.test(route))) {
    const response = await ada.get(route.slice('GET '.length).replace(':id', 'x'));
    expect(response.status, route).toBe(route.includes(':id') ? 404 : 200);
    expect(response.text, route).not.toContain('secret');
    expectDescribed(route, undefined, response);
  }
});
