import { agent, app } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { ROUTES } from '../../gateways/rest/routes.ts';
import { serve } from '../harness/server.ts';
import { listed, mockServer } from '../mcp-servers/mock-server.ts';
import { openShop } from './shop.ts';

const column = (rows, key) => rows.map((row) => row[key]);

test('runs and threads are filtered and paged, newest first', async () => {
  const ada = await (await openShop()).as('ada');
  await ada.run('echo', { run_id: 'r1', thread_id: 't1' });
  await ada.run('echo', { run_id: 'r2', thread_id: 't1' });
  await ada.run('support', { run_id: 'r3', thread_id: 't2' });
  const runIds = async (query) => column(await ada.read(`/api/runs?${query}`), 'run_id');
  expect(await runIds('thread_id=t1')).toEqual(['r2', 'r1']);
  expect(await runIds('agent_code=support')).toEqual(['r3']);
  expect(await runIds('status=waiting_input')).toEqual(['r3']);
  expect(await runIds('status=success&thread_id=t2')).toEqual([]);
  expect((await ada.pages('/api/runs', 2)).map((page) => column(page, 'run_id'))).toEqual([['r3', 'r2'], ['r1']]);
  expect(column((await ada.pages('/api/threads', 1)).flat(), 'thread_id')).toEqual(['t2', 't1']);
  expect(column(await ada.read('/api/threads?agent_code=echo'), 'thread_id')).toEqual(['t1']);
});

test.each(['/api/runs', '/api/threads', '/api/approvals'])('%s is an array with a cursor beside it', async (path) => {
  const ada = await (await openShop()).as('ada');
  const { body } = await ada.get(path);
  expect(body).toEqual({ code: 'OK', message: 'success', data: [], next_cursor: null, trace_id: expect.any(String) });
});

test("a thread's messages come oldest first, with those of every branch", async () => {
  const ada = await (await openShop()).as('ada');
  const say = (id, content) =>
    ada.run('echo', { thread_id: 't', input: { messages: [{ id, role: 'user', content }] } });
  await say('m1', 'First');
  await say('m1', 'Edited');
  const pages = await ada.pages('/api/threads/t/messages', 3);
  expect(pages.map((page) => column(page, 'content'))).toEqual([['First', 'First', 'Edited'], ['Edited']]);
  expect(column(pages.flat(), 'role')).toEqual(['user', 'assistant', 'user', 'assistant']);
});

test.each([
  ['NUL', 'a\0b'],
  ['half a surrogate pair', 'a\ud83db'],
  ['5 MB', 'long '.repeat(1_000_000)],
])('text with %s is listed, and read back as it was sent', async (_name, input) => {
  const ada = await (await openShop()).as('ada');
  const run = await ada.run('echo', { input, thread_id: 't' });
  expect((await ada.get('/api/runs')).body).not.toHaveProperty('stale');
  expect(await ada.read('/api/runs')).toMatchObject([{ run_id: run.run_id, status: 'success' }]);
  expect(await ada.read('/api/threads')).toMatchObject([{ thread_id: 't' }]);
  const [message] = await ada.read('/api/threads/t/messages');
  const [created] = await ada.read(`/api/runs/${run.run_id}/events`);
  // Compared here, so that a failure does not print megabytes.
  expect([run.input, message.content, created.content.input].map((text) => text === input)).toEqual([true, true, true]);
});

test('a page of large rows ends early, and the next takes up the rest', async () => {
  const ada = await (await openShop()).as('ada');
  const run = await ada.run('echo', { input: 'long '.repeat(1_000_000), thread_id: 't' });
  expect(column(await ada.pages('/api/threads/t/messages', 100), 'length')).toEqual([1, 1]);
  const pages = await ada.pages(`/api/runs/${run.run_id}/events`, 100);
  expect(pages[0]).toHaveLength(1);
  expect(column(pages.flat(), 'version')).toEqual(pages.flat().map((_event, index) => index + 1));
  expect(pages.flat().at(-1).type).toBe('RunEnded');
});

test('every list gives the same rows page by page as at once, and refuses a cursor or a filter that it does not know', async () => {
  const shop = await openShop({ OUTBOUND_ALLOW: 'loopback' });
  const root = await shop.as('root', { roles: ['admin'] });
  for (const id of ['a', 'b', 'c']) {
    await root.run('support', { run_id: id, thread_id: id });
    const user = { username: `user-${id}`, email: `${id}@example.com`, password: 'a long password' };
    expect((await root.post('/api/users', user)).status).toBe(201);
  }
  await root.run('echo', { run_id: 'r', thread_id: 'r' });
  for (const rater of [root, await shop.as('rita', { roles: ['admin'] })])
    await rater.post('/api/runs/r/feedback', { rating: 'up' });
  await root.post('/api/agents', { agent_code: 'r', name: 'Stored' });
  const definition = { entry_node: 'only', nodes: [{ key: 'only', type: 'noop' }] };
  for (const version of [1, 2]) await root.post('/api/agents/r/workflows', { version, definition });
  for (const code of ['a', 'b']) {
    const capability = { capability_code: code, name: code, capability_type: 'remote', version: '1' };
    await root.post('/api/agents/r/capabilities', capability);
    await root.post('/api/agents/r/endpoints', { endpoint_code: code, address: 'https://peer.invalid' });
  }
  const { url: endpoint } = await mockServer({ tools: [listed('pay', {}), listed('ship', {})] });
  for (const server_code of ['r', 's']) await root.post('/api/mcp/servers', { server_code, name: 'Tools', endpoint });
  await root.post('/api/mcp/servers/r/health-check');
  const lists = ROUTES.filter(({ query }) => query?.shape.cursor).map(({ path }) => path.replace(/:\w+/, 'r'));
  expect(lists.length).toBeGreaterThanOrEqual(10);
  for (const path of lists) {
    const whole = await root.read(path);
    expect(whole.length, path).toBeGreaterThan(1);
    const pages = await root.pages(path, 1);
    expect(pages.flat(), path).toEqual(whole);
    expect(Math.max(...column(pages, 'length')), path).toBeLessThanOrEqual(1);
    for (const query of ['cursor=nonsense', 'limit=0', 'limit=1001', 'colour=red']) {
      expect((await root.get(`${path}?${query}`)).body.code, `${path}?${query}`).toBe('VALIDATION_FAILED');
    }
  }
  expect(column(await root.read('/api/approvals?run_id=b'), 'run_id')).toEqual(['b']);
  expect(column((await root.pages('/api/runs?agent_code=support', 2)).flat(), 'run_id')).toEqual(['c', 'b', 'a']);
});

test('the published agents are those that the caller may start, without their instructions or tools', async () => {
  const model = scriptedModel(['Hi.']);
  const agents = [
    agent({ name: 'open', description: 'For all.', instructions: 'A secret.', model }),
    agent({ name: 'staff', scopes: ['staff'], model }),
  ];
  const { api, token } = await serve(app({ agents }));
  const ada = await token('ada');
  const published = async (token) => (await api('GET', '/api/agents/published', { token })).body.data;
  await api('POST', '/api/runs', { token: ada, body: { agent_code: 'open', run_id: 'r' } });
  const { definition_checksum } = (await api('GET', '/api/runs/r', { token: ada })).body.data;
  expect(await published(ada)).toEqual([
    {
      agent_code: 'open',
      name: 'open',
      description: 'For all.',
      checksum: definition_checksum,
      routes: { agui: '/api/agents/open/agui', runs: '/api/runs' },
    },
  ]);
  expect(column(await published(await token('sam', { scopes: ['*'] })), 'agent_code')).toEqual(['open', 'staff']);
});
