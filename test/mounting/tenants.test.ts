import { expect, test } from 'vitest';
import { ROUTES } from '../../gateways/rest/routes.ts';
import { carrying, DIALECTS, hire, messageOf, questionsOf } from '../a2a/desk.ts';
import { factsOf, overHttp } from '../mcp/clients.ts';
import { ALL, mount, USERS } from './host.ts';

const messages = [{ id: 'm', role: 'user', content: 'Hi' }];
const ACME = { tenant: 'acme', user_id: 'ada' };
const callsFor = (who) => ['instructions', 'approval', 'approve', 'wrap', 'run'].map((place) => [place, who]);

test('with nothing exposed, the whole principal reaches the code of a delegated run, and is recorded', async () => {
  const { as, seen, runtime, env } = await mount();
  expect((await as('ada').post('/api/agents/lead/agui', { messages })).text).toContain('"success"');
  expect(seen.sort()).toEqual(callsFor(USERS.ada).sort());
  await runtime.stop();

  const ada = (await mount({ env, expose: ['rest'] })).as('ada');
  const runs = await ada.list('/api/runs');
  expect(runs.map(({ agent_code }) => agent_code).sort()).toEqual(['clerk', 'lead']);
  for (const { run_id } of runs) {
    const [{ data, content }] = await ada.list(`/api/runs/${run_id}/events`);
    expect({ ...data.principal, attributes: content.attributes }).toEqual(USERS.ada);
  }
});

test('the scopes of an agent or a flow are asked for at every gateway, and of a delegation', async () => {
  const { as, url, seen } = await mount({ expose: ALL });
  const { call } = await overHttp(url, 'max');
  for (const name of ['clerk', 'audit']) {
    for (const [path, body] of [
      ['/api/runs', { agent_code: name, input: 'Hi' }],
      [`/api/agents/${name}/agui`, { messages }],
      [`/a2a/agents/${name}/message:send`, { message: messageOf('Hi') }],
    ]) {
      expect(await as('max').post(path, body)).toMatchObject({ status: 403, text: expect.stringContaining('chat') });
    }
    expect(await call(name, { message: 'Hi' })).toMatchObject({ isError: true });
  }
  expect((await as('max').post('/api/agents/lead/agui', { messages })).text).toContain('scopes that you lack');
  expect(seen).toEqual([]);
});

test('no field of any protocol changes the tenant, roles, scopes or attributes', async () => {
  const { as, url, seen } = await mount({ expose: ALL });
  const person = { id: 'root', tenant: 'globex', roles: ['admin'], scopes: ['*'], attributes: { plan: 'forged' } };
  const claims = { ...person, principal: person, user: person, onBehalfOf: person };
  const query = '?tenant=globex&scopes=*&user_id=root';
  const headers = { 'x-tenant': 'globex', 'x-tenant-id': 'globex', 'x-user-id': 'root' };
  const [ada, { client }] = [as('ada'), await overHttp(url, 'ada')];
  const metadata = { ...claims, ...carrying({ sourceAgentCode: 'lead', onBehalfOf: person }).metadata };
  const overA2a = { tenant: 'globex', metadata, message: messageOf([{ data: claims }], { metadata }) };
  const attempts = [
    () => ada.post(`/api/runs${query}`, { agent_code: 'clerk', input: claims }, headers),
    () => ada.post(`/api/agents/clerk/agui${query}`, { ...claims, messages, state: claims, forwardedProps: claims }),
    () => ada.post(`/a2a/agents/clerk/message:send${query}`, overA2a, headers),
    () => ada.post('/a2a/agents/clerk/globex/message:send', { message: messageOf('Hi') }),
    () =>
      ada.post(
        '/a2a/agents/clerk',
        {
          jsonrpc: '2.0',
          id: 1,
          method: 'SendMessage',
          params: { ...overA2a, message: messageOf('Hi', { metadata }) },
        },
        { 'a2a-version': '1.0' },
      ),
    () => client.callTool({ name: 'clerk', arguments: { message: 'Hi' }, _meta: claims }),
  ];
  for (const attempt of attempts) {
    await attempt();
    await expect.poll(() => seen.toSorted(), { message: String(attempt) }).toEqual(callsFor(USERS.ada).sort());
    seen.length = 0;
  }
  await client.callTool({ name: 'desk_look', arguments: claims, _meta: claims });
  expect(seen).toEqual(['approval', 'run'].map((place) => [place, USERS.ada]));

  const payer = await hire(url, 'payer', 'ada');
  const task = await payer.send('Pay.');
  const answers = [{ questionId: questionsOf(task)[0].id, payload: { approved: true }, by: USERS.max }];
  const asManager = { message: messageOf('Yes', { taskId: task.id, ...carrying({ answers }) }) };
  expect((await ada.post('/a2a/agents/payer/message:send', asManager)).status).toBe(403);
  expect(await as('max').list('/api/approvals')).toHaveLength(1);
});

test('no list, approval or stream of any gateway crosses tenants, except for a global admin', async () => {
  const { as, url, api } = await mount({ expose: ALL });
  const own = await hire(url, 'payer', 'ada');
  const task = await own.send('Pay.', { contextId: 'acme-thread' });
  const { run_id: called } = factsOf(await (await overHttp(url, 'ada')).call('desk_look'));
  const resume = [{ interruptId: questionsOf(task)[0].id, status: 'resolved', payload: { approved: true } }];
  const lists = ['/api/runs', '/api/threads', '/api/approvals'];
  const byId = ROUTES.filter(({ path, byDefault }) => byDefault && path.includes(':id'));
  const bodies = { resume: { resume }, feedback: { rating: 'down' } };
  const pathTo = ({ path }) => path.replace(':id', path.includes('threads') ? 'acme-thread' : task.id);

  for (const name of ['namesake', 'rivalManager', 'rivalAdmin', 'tenantless']) {
    const stranger = as(name);
    for (const path of [...lists, '/api/runs?thread_id=acme-thread', `/api/approvals?run_id=${task.id}`]) {
      expect(await stranger.list(path), `${name} ${path}`).toEqual([]);
    }
    for (const route of byId) {
      const request = { token: name, body: bodies[route.path.split('/').at(-1)] };
      expect((await api(route.method.toUpperCase(), pathTo(route), request)).status, route.path).toBe(404);
    }
    for (const body of [
      { runId: task.id, resume },
      { threadId: 'acme-thread', resume },
      { threadId: 'acme-thread', messages: [] },
      { runId: task.id, messages },
      { parentRunId: task.id, messages },
    ]) {
      const { status, text } = await stranger.post('/api/agents/payer/agui', body);
      expect([400, 404, 409], `${name} ${text}`).toContain(status);
    }
    for (const dialect of DIALECTS.slice(0, 2)) {
      const peer = await hire(url, 'payer', name, dialect);
      const listed = await peer.client.listTasks({ tenant: 'acme', contextId: '', status: 0, pageToken: '' });
      expect(listed).toMatchObject({ tasks: [], totalSize: 0 });
      for (const reach of [
        () => peer.get(task.id),
        () => peer.cancel(task.id),
        () => peer.subscribe(task.id).next(),
        () => peer.send('yes', { taskId: task.id }),
        () => peer.client.listTaskPushNotificationConfig({ tenant: '', taskId: task.id, pageSize: 0, pageToken: '' }),
      ]) {
        await expect(reach()).rejects.toThrow('There is no');
      }
      await expect(peer.send('Hi', { contextId: 'acme-thread' })).rejects.toThrow();
    }
  }
  // After the lists, since a refused MCP call is a run of the caller's own.
  const { call } = await overHttp(url, 'rivalAdmin');
  expect(await call('refold_result', { run_id: called })).toMatchObject({ isError: true });
  expect(await call('payer', { message: 'Hi', thread_id: 'acme-thread' })).toMatchObject({ isError: true });

  expect((await own.get(task.id)).status.state).toBe('TASK_STATE_INPUT_REQUIRED');
  for (const path of lists) expect(await as('root').list(path)).toContainEqual(expect.objectContaining(ACME));
  for (const route of byId.filter(({ method }) => method === 'get')) {
    expect((await as('root').get(pathTo(route))).status, route.path).toBe(200);
  }
  expect((await as('max').post(`/api/runs/${task.id}/resume`, { resume })).status).toBe(200);
});
