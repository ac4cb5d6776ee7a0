import { readFileSync } from 'node:fs';
import { app, remote } from 'refold';
import { expect, test } from 'vitest';
import { peerOf } from '../../commands/agents/published.ts';
import { open, serve } from '../harness/server.ts';
import { says, studioApp } from '../versions/studio.ts';
import { cardAt, cardServer } from './card-server.ts';
import { addFrom, CREDENTIALS, KEY, openRegistry, person, refusal } from './registry.ts';

const forecast = { capability: 'forecast' };

test('routing takes the first agent and endpoint by code that can do the work, and never the caller', async () => {
  const { root, route } = await openRegistry();
  const [first, second] = [await cardServer(), await cardServer()];
  await root.must(addFrom(root, second, 'b'));
  await root.must(addFrom(root, first, 'a'));
  await root.must(root.post('/api/agents/a/endpoints', { endpoint_code: 'backup', address: second.url }));
  const check = (agent, endpoint) => root.post(`/api/agents/${agent}/endpoints/${endpoint}/health-check`);
  const reason = async (request) => (await route({ ...forecast, ...request })).selectionReason;
  expect(await route(forecast)).toEqual({
    agentCode: 'a',
    capability: 'forecast',
    selectionReason: 'registry:agent_code=a;endpoint_code=card',
    endpoint: { code: 'card', address: first.url, authType: 'none', trusted: false, vetted: true },
  });
  expect(await reason({ sourceAgent: 'a' })).toBe('registry:agent_code=b;endpoint_code=card');
  await check('a', 'backup');
  expect(await reason()).toBe('registry:agent_code=a;endpoint_code=backup');
  await root.must(root.post('/api/agents/a/endpoints/backup/deactivate'));

  first.card = 503;
  expect(await check('a', 'card')).toMatchObject(refusal(502, 'ENDPOINT_HEALTH_CHECK_FAILED'));
  expect(await root.read('/api/agents/a')).toMatchObject({ status: 'inactive', suspended: true });
  expect(await reason()).toBe('registry:agent_code=b;endpoint_code=card');
  await root.must(root.post('/api/agents/b/deactivate'));
  expect(await route(forecast)).toBe('AGENT_ROUTE_UNAVAILABLE');
  expect(await route({ target: 'a' })).toBe('AGENT_ROUTE_UNAVAILABLE');
  await root.must(root.post('/api/agents/a/deactivate'));
  first.card = cardAt(first.url);
  await root.must(check('a', 'card'));
  expect(await route(forecast)).toBe('AGENT_ROUTE_NOT_FOUND');

  await root.must(root.post('/api/agents/a/activate'));
  expect(await route({ target: 'a' })).toMatchObject(forecast);
  for (const request of [{ target: 'a', capability: 'x' }, { target: 'refold:chat' }, { capability: 'no such' }]) {
    expect(await route(request)).toBe('AGENT_ROUTE_NOT_FOUND');
  }
  expect(await route({ target: 'clerk' })).toBe('AGENT_ROUTE_INVALID');
});

test("a member's agent draws only that member's work, and stays within its tenant", async () => {
  const { ada, root, as, route } = await openRegistry();
  const peer = await cardServer();
  await root.must(addFrom(root, peer, 'z'));
  await ada.must(addFrom(ada, peer, 'b'));
  await ada.publish('caller', says('one'));
  await root.must(addFrom(await as('tia', { tenant: 'acme', roles: ['admin'] }), peer, 'a'));
  const chosen = async (principal, request) => (await route({ ...forecast, principal, ...request })).agentCode;
  expect(await route(forecast)).toMatchObject({ agentCode: 'b', endpoint: { vetted: false } });
  expect(await chosen(person('bob'))).toBe('z');
  expect(await chosen(person('bob'), { sourceAgent: 'caller' })).toBe('b');
  expect(await chosen(person('bob'), { target: 'b' })).toBe('b');
  expect(await chosen(person('bob', { tenant: 'acme' }))).toBe('a');
  expect(await route({ target: 'a' })).toBe('AGENT_ROUTE_NOT_FOUND');
});

test('periodic checks suspend an agent that stays down, bring it back, and record nothing else', async () => {
  const { root, context } = await openRegistry({ env: { A2A_HEALTH_CHECK_INTERVAL_SECONDS: '0.005' } });
  const peer = await cardServer();
  await root.must(addFrom(root, peer, 'a', { credential_ref: 'weather' }));
  const { length } = await context.store.read('agent-a', 0);
  const good = peer.card;
  const answers = [503, 503, good, 503, 503, good, good];
  Object.defineProperty(peer, 'card', { get: () => answers.shift() ?? good, configurable: true });
  await expect.poll(() => answers).toEqual([]);
  expect(await context.store.read('agent-a', length)).toEqual([]);

  Object.defineProperty(peer, 'card', { value: 503, writable: true });
  await expect
    .poll(() => root.read('/api/agents/a'))
    .toMatchObject({
      suspended: true,
      endpoints: [{ status: 'unhealthy', last_error: expect.stringContaining('503') }],
    });
  expect(await peerOf(context, 'a')).toMatchObject({ credentialRef: 'weather' });
  peer.card = good;
  await expect.poll(() => root.read('/api/agents/a')).toMatchObject({ status: 'active', suspended: false });
  expect((await context.store.read('agent-a', length)).map(({ event }) => event.type)).toEqual([
    'EndpointFoundUnhealthy',
    'AgentSuspended',
    'EndpointFoundHealthy',
    'AgentActivated',
  ]);
});

test("the app's own agents are in the registry, and read-only", async () => {
  const { url } = await cardServer();
  const billing = remote({
    name: 'billing',
    url: `${url}/.well-known/agent-card.json`,
    credential: 'weather',
    capabilities: ['invoice'],
    scopes: ['bill'],
  });
  const { ada, as, route, context } = await openRegistry({ agents: [billing] });
  const principal = person('bob', { scopes: ['bill'] });
  expect(await route({ capability: 'invoice', principal })).toMatchObject({
    agentCode: 'billing',
    endpoint: { address: url, authType: 'by_card', credentialRef: 'weather', trusted: false, vetted: true },
  });
  expect(await route({ target: 'billing' })).toBe('AUTH_FORBIDDEN');
  expect(await peerOf(context, 'billing')).toMatchObject({ credentialRef: 'weather' });
  for (const request of [{ capability: 'clerk' }, { target: 'clerk', capability: 'anything' }]) {
    expect(await route({ sourceAgent: 'billing', ...request })).toMatchObject({ agentCode: 'clerk' });
  }

  const bob = await as('bob', principal);
  const listed = async (who) => (await who.read('/api/agents')).map(({ agent_code }) => agent_code);
  expect([await listed(ada), await listed(bob)]).toEqual([['clerk'], ['clerk', 'billing']]);
  expect(await bob.read('/api/agents/billing/endpoints')).toMatchObject([{ address: url, credential_ref: 'weather' }]);
  expect(await bob.read('/api/agents/clerk/capabilities')).toMatchObject([{ capability_code: 'clerk' }]);
  expect((await bob.post('/api/agents/billing/deactivate')).status).toBe(409);
  expect((await ada.post('/api/agents', { agent_code: 'billing', name: 'Mine' })).status).toBe(409);
});

test("the manual's app lists its outside agent", async () => {
  const [, code] = /```ts\nimport .*?\n(.*?)```/s.exec(readFileSync('docs/registry.md', 'utf8'));
  const example = new Function('app', 'remote', code.replace('export default', 'return'))(app, remote);
  const { api, token } = await serve(example, { env: { A2A_AUTH_CREDENTIALS_JSON: JSON.stringify({ billing: KEY }) } });
  const { body } = await api('GET', '/api/agents/billing', { token: await token('ada') });
  expect(body.data).toMatchObject({ status: 'active', endpoints: [{ credential_ref: 'billing' }] });
});

test.each([
  [{ url: 'billing' }, 'Remote agent billing: url: must be an https URL'],
  [{ name: 'clerk' }, 'two agents are named clerk'],
  [{ credentials: 'weather' }, 'credentials'],
  [{ trusted: true }, 'credential: is required'],
  [{ credential: 'short', auth: 'hmac' }, '32 bytes'],
  [
    { credential: KEY },
    /^Remote agent billing: credential must be the name of an entry of A2A_AUTH_CREDENTIALS_JSON\.$/,
  ],
])('a remote agent with %j stops the start', async (options, message) => {
  const agents = [remote({ name: 'billing', url: 'https://billing.invalid', ...options })];
  await expect(open(studioApp({ agents }), { env: { A2A_AUTH_CREDENTIALS_JSON: CREDENTIALS } })).rejects.toThrow(
    message,
  );
});
