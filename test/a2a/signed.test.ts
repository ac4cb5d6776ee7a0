import { randomUUID } from 'node:crypto';
import { remote } from 'refold';
import { expect, test } from 'vitest';
import { signedHeaders } from '../../gateways/identity/hmac.ts';
import { createKeys } from '../../gateways/identity/keys.ts';
import { SECRET, token } from '../harness/server.ts';
import { cardServer } from '../registry/card-server.ts';
import { addFrom, CREDENTIALS, KEY, openRegistry } from '../registry/registry.ts';
import { says } from '../versions/studio.ts';
import { carrying, createDesk, messageOf, openDesk, questionsOf } from './desk.ts';

const local = (agentCode) => ({
  agentCode,
  secret: createKeys(new Map(), () => [SECRET]).localSecret(agentCode).value,
});

function signed(by, method, below, json = undefined, ageSeconds = 0) {
  const [path, body] = [`/a2a/agents/${below}`, json && JSON.stringify(json)];
  const stamp = { timestamp: String(Math.floor(Date.now() / 1000) - ageSeconds), nonce: randomUUID() };
  return { method, path, body, headers: signedHeaders(by, { method, path, body }, stamp) };
}

const post = ({ api }, { method, path, ...rest }) => api(method, path, rest);

const calling =
  (desk, by) =>
  async (method, below, json = undefined) => {
    const { status, body } = await post(desk, signed(by, method, below, json));
    return { code: status, ...(body.task ?? body) };
  };

test('a forged, altered, late or replayed request gets 401 and changes nothing, also after a restart', async () => {
  const { open } = createDesk();
  const first = await open();
  const by = local('slow');
  const send = (signer = by, ageSeconds = 0) =>
    signed(signer, 'POST', 'echo/message:send', { message: messageOf('Hi') }, ageSeconds);
  const used = send();
  expect((await post(first, used)).status).toBe(200);
  await first.runtime.stop();

  const desk = await open(first.env);
  const bad = [
    used,
    send(by, 400),
    send({ ...by, secret: local('vault').secret }),
    send({ ...by, agentCode: 'stranger' }),
    { ...send(), body: send().body },
    { ...send(), path: '/a2a/agents/support/message:send' },
  ];
  for (const request of bad) {
    const { status, body } = await post(desk, request);
    expect([status, body.error.message]).toEqual([401, 'A2A authentication failed']);
  }
  const { body } = await desk.api('GET', '/api/runs', { token: await token('root', { roles: ['admin'] }) });
  expect(body.data).toMatchObject([{ user_id: 'refold:agent:slow' }]);
});

test('a local agent chooses the id, and the task acts as the person with their scopes and no more', async () => {
  const desk = await openDesk();
  const [sender, other] = [calling(desk, local('echo')), calling(desk, local('slow'))];
  const hop = {
    sourceAgentCode: 'echo',
    chain: ['top', 'echo'],
    parentRunId: 'p1',
    delegationId: 'd1',
    traceId: 'trace-1',
  };
  const opening = (onBehalfOf, more = {}) => ({
    message: messageOf('Open', { taskId: 'chosen', ...carrying({ ...hop, onBehalfOf, ...more }) }),
  });
  const ada = { id: 'ada', roles: [], scopes: ['vault:open'], attributes: { plan: 'gold' } };
  expect((await sender('POST', 'vault/message:send', opening(undefined))).code).toBe(403);
  expect((await sender('POST', 'vault/message:send', opening({ id: 'ada' }))).code).toBe(403);
  expect((await other('POST', 'vault/message:send', opening(ada))).error.message).toContain('sourceAgentCode');
  expect((await sender('POST', 'vault/message:send', { message: messageOf('Hi', { taskId: 'chosen' }) })).code).toBe(
    404,
  );

  const request = opening(ada);
  const task = await sender('POST', 'vault/message:send', request);
  expect(task).toMatchObject({ id: 'chosen', status: { state: 'TASK_STATE_COMPLETED' } });
  expect(desk.seen.principal).toEqual(ada);
  expect(await sender('POST', 'vault/message:send', request)).toEqual(task);
  const changed = { message: { ...request.message, parts: [{ text: 'Other' }] } };
  expect((await sender('POST', 'vault/message:send', changed)).code).toBe(400);

  const { body } = await desk.api('GET', '/api/runs/chosen/events', { token: desk.ada });
  expect((await desk.api('GET', '/api/threads', { token: desk.ada })).body.data).toEqual([]);
  expect(JSON.stringify(body.data[0])).toMatch(/(?=.*"trace-1")(?=.*\["top","echo"\])(?=.*"p1")(?=.*"d1")/);
  expect((await sender('GET', 'vault/tasks?pageSize=5')).tasks).toMatchObject([{ id: 'chosen' }]);
  expect([(await other('GET', 'vault/tasks/chosen')).code, (await other('GET', 'vault/tasks')).totalSize]).toEqual([
    404, 0,
  ]);
});

test('an answer that comes down from a local agent is judged by who gave it', async () => {
  const desk = await openDesk();
  const sender = calling(desk, local('echo'));
  const send = (more) => sender('POST', 'managed/message:send', { message: messageOf('Refund', more) });
  const task = await send(carrying({ onBehalfOf: { id: 'ada', scopes: ['refunds:approve'] } }));
  const [{ id: questionId, approverScope }] = questionsOf(task);
  const approve = (by) =>
    send({ taskId: task.id, ...carrying({ answers: [{ questionId, payload: { approved: true }, by }] }) });
  for (const by of [undefined, { id: 'ada', scopes: [approverScope] }, { id: 'bob' }])
    expect((await approve(by)).code).toBe(403);
  expect(desk.seen.refunds).toEqual([]);
  expect((await approve({ id: 'meg', scopes: [approverScope] })).status.state).toBe('TASK_STATE_COMPLETED');
  expect(desk.seen.refunds).toEqual([7]);
  expect((await desk.api('GET', `/api/runs/${task.id}/events`, { token: desk.ada })).text).toContain('"meg"');
});

test('an outside agent is believed about a person only if it is trusted', async () => {
  const peer = (name, options) => remote({ name, url: 'http://127.0.0.1:9', credential: 'weather', ...options });
  const agents = [
    peer('friend', { trusted: true, credential: 'other' }),
    peer('stranger'),
    peer('holder', { auth: 'bearer' }),
  ];
  const desk = await openDesk({ A2A_AUTH_CREDENTIALS_JSON: CREDENTIALS }, { agents });
  const as = (agentCode, secret = KEY) => calling(desk, { agentCode, secret });
  const [friend, stranger] = [as('friend', `${KEY}!`), as('stranger')];
  const boss = { id: 'boss', scopes: ['vault:open', 'refunds:approve'] };
  const opening = () => ({ message: messageOf('Open', carrying({ onBehalfOf: boss })) });
  const opened = await friend('POST', 'vault/message:send', opening());
  expect(desk.seen.principal).toMatchObject(boss);
  expect(await desk.runtime.messages(opened.contextId)).not.toEqual([]);
  const others = [stranger, as('holder'), as('friend')];
  const codes = await Promise.all(
    others.map(async (call) => (await call('POST', 'vault/message:send', opening())).code),
  );
  expect(codes).toEqual([403, 401, 401]);

  const task = await stranger('POST', 'managed/message:send', opening());
  const answers = [{ questionId: questionsOf(task)[0].id, payload: { approved: true }, by: boss }];
  const message = messageOf('Yes', { taskId: task.id, ...carrying({ answers }) });
  expect([(await stranger('POST', 'managed/message:send', { message })).code, desk.seen.refunds]).toEqual([403, []]);
  expect((await friend('GET', `managed/tasks/${task.id}`)).code).toBe(404);
  expect((await stranger('GET', 'managed/tasks')).tasks).toMatchObject([{ id: task.id }]);
  expect((await stranger('POST', `managed/tasks/${task.id}:cancel`)).status.state).toBe('TASK_STATE_CANCELED');
});

test("a tenant's stored agent has a skill for each capability, and its trusted peer speaks only for that tenant", async () => {
  const registry = await openRegistry();
  const admin = await registry.as('boss', { tenant: 'acme', roles: ['admin'] });
  await admin.publish('menu', says('one'), says('two'));
  await admin.offer('menu', 'old', 1, { input_schema: { type: 'object', required: ['dish'] } });
  const card = (bearer) => registry.api('GET', '/a2a/agents/menu/.well-known/agent-card.json', { token: bearer });
  expect((await card(undefined)).status).toBe(404);
  expect((await card(await token('ada', { tenant: 'acme' }))).body.skills.map(({ id }) => id)).toEqual(['old', 'work']);

  const fields = { credential_ref: 'weather', auth_type: 'goai_hmac_sha256', trusted: true };
  const { root } = registry;
  const [{ endpoint_code, address }] = (await admin.must(addFrom(admin, await cardServer(), 'partner'))).endpoints;
  const endpoint = `/api/agents/partner/endpoints/${endpoint_code}`;
  await root.must(root.post('/api/agents/partner/deactivate'));
  await root.must(root.put(endpoint, { address, ...fields }));
  await root.must(root.post(`${endpoint}/health-check`));
  await root.must(root.post('/api/agents/partner/activate'));
  const partner = calling(registry, { agentCode: 'partner', secret: KEY });
  const send = (hop, data = { dish: 'soup' }) =>
    partner('POST', 'menu/message:send', { message: messageOf([{ data }], carrying(hop)) });
  expect((await send({})).error.message).toBe('capabilityCode: must be one of old, work');
  expect((await send({ capabilityCode: 'old' }, {})).error.message).toContain('dish');
  const tasks = [
    await send({ capabilityCode: 'old', onBehalfOf: { id: 'ada', tenant: 'acme' } }),
    await send({ capabilityCode: 'work', onBehalfOf: { id: 'root', roles: ['admin'] } }),
  ];
  expect(await Promise.all(tasks.map(({ id }) => admin.read(`/api/runs/${id}`)))).toMatchObject([
    { user_id: 'ada', workflow_version: 1, status: 'success' },
    { user_id: 'refold:agent:partner', workflow_version: 2, status: 'success' },
  ]);
});
