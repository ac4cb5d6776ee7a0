import { readFileSync } from 'node:fs';
import { TaskPushNotificationConfig } from '@a2a-js/sdk';
import { remote } from 'refold';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { signedHeaders } from '../../gateways/identity/hmac.ts';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { listener } from '../harness/listener.ts';
import { token } from '../harness/server.ts';
import { CREDENTIALS, KEY } from '../registry/registry.ts';
import { carrying, createDesk, DIALECTS, messageOf, openDesk } from './desk.ts';

// The short lease makes the search for due work frequent.
const ENV = { OUTBOUND_ALLOW: 'loopback', WORKER_LEASE_SECONDS: '1', LOG_LEVEL: 'error' };
const soon = (check) => vi.waitFor(check, { timeout: 15_000, interval: 10 });
const pushedTo = (url, more = {}) => ({ taskPushNotificationConfig: { url, token: 'hunter2-token', ...more } });
const statesAt = ({ requests }) =>
  requests.map(({ body }) => JSON.parse(body).task.status.state.replace('TASK_STATE_', ''));

async function logOf({ env }) {
  const store = await openEventStore(env.EVENT_STORE_URL);
  onTestFinished(() => store.close());
  return {
    all: async () => JSON.stringify(await store.readAll(null, 1000)),
    of: async (taskId) => (await store.read(`webhooks-${taskId}`, 0)).map(({ event }) => event),
  };
}
const settled = (log, taskId) => soon(async () => expect((await log.of(taskId)).at(-1).type).toBe('WebhooksPurged'));

describe.each(DIALECTS)('the official client over %s %s', (binding, version) => {
  test('keeps push configs, never reads credentials back, and is told of questions and of the end', async () => {
    const [desk, hook, other] = await Promise.all([openDesk(ENV), listener(), listener()]);
    const { client, send } = await desk.hire('support', [binding, version]);
    const authentication = { scheme: 'Bearer', credentials: 'hunter2-bearer' };
    const { id: taskId } = await send('Refund', {}, pushedTo(`${hook.url}/hunter2?a=b`, { authentication }));
    const ids = { taskId, id: 'second', tenant: '' };
    const create = (more) => client.createTaskPushNotificationConfig(TaskPushNotificationConfig.fromJSON(more));
    const list = async () =>
      (await client.listTaskPushNotificationConfig({ taskId, tenant: '', pageSize: 0, pageToken: '' })).configs;
    const created = await create({ ...ids, url: other.url, token: 'hunter2-token', authentication });
    expect(created).toMatchObject({ ...ids, url: other.url, token: '', authentication: { credentials: '' } });
    expect(await client.getTaskPushNotificationConfig(ids)).toEqual(created);
    expect(await list()).toHaveLength(2);
    expect(JSON.stringify(await list())).not.toContain('hunter2-');
    await soon(() => expect([hook.requests.length, other.requests.length]).toEqual([1, 1]));
    expect(await (await logOf(desk)).all()).not.toContain('hunter2');

    await client.deleteTaskPushNotificationConfig(ids);
    await client.deleteTaskPushNotificationConfig(ids);
    await expect(client.getTaskPushNotificationConfig(ids)).rejects.toMatchObject({ name: 'TaskNotFoundError' });
    await send('approve', { taskId });
    await send('approve', { taskId });
    await soon(() => expect(hook.requests.at(-1).body).toContain('Done.'));
    const [first, last] = [hook.requests[0], hook.requests.at(-1)];
    const task = (state, rest) => ({ id: taskId, status: { state }, ...rest });
    const result = { artifacts: [{ parts: [{ text: 'Done.' }] }] };
    expect([JSON.parse(first.body), JSON.parse(last.body)]).toMatchObject(
      version === '0.3'
        ? [task('input-required', { kind: 'task' }), task('completed', result)]
        : [{ task: task('TASK_STATE_INPUT_REQUIRED') }, { task: task('TASK_STATE_COMPLETED', result) }],
    );
    expect(last).toMatchObject({
      method: 'POST',
      path: '/hunter2?a=b',
      headers: {
        'content-type': version === '0.3' ? 'application/json' : 'application/a2a+json',
        authorization: 'Bearer hunter2-bearer',
        'x-a2a-notification-token': 'hunter2-token',
      },
    });
    expect([other.requests.length, (await list()).length]).toEqual([1, 1]);
  });
});

test("the manual's request is answered by a push", async () => {
  const [desk, hook] = await Promise.all([openDesk(ENV), listener()]);
  const manual = readFileSync(new URL('../../docs/a2a.md', import.meta.url), 'utf8').split('## Push')[1];
  await desk.raw('POST', 'echo/message:send', /```json(.*?)```/s.exec(manual)[1].replace(/https:[^"]+/, hook.url));
  await soon(() => expect(statesAt(hook)).toEqual(['COMPLETED']));
});

test("a bad config starts no task, a member's may not point inward, and only a task's owner has its configs", async () => {
  const [desk, hook] = await Promise.all([openDesk({ LIMIT_PUSH_CONFIGS: '2' }), listener()]);
  const log = await logOf(desk);
  const root = await token('root', { roles: ['admin'] });
  const [ada, admin] = [await desk.hire('echo'), await desk.hire('echo', undefined, root)];
  for (const [client, config, words] of [
    [ada, { url: hook.url }, 'OUTBOUND_ALLOW'],
    [ada, { url: 'local://refold/a2a/agents/echo/callbacks/tasks/t' }, 'https URL'],
    [
      await desk.hire('echo', undefined, await token('bo', { roles: ['admin'], tenant: 't' })),
      { url: hook.url },
      'OUTBOUND_ALLOW',
    ],
    [admin, { url: '' }, 'https URL'],
    [admin, { url: hook.url, token: 'a\r\nX-Other: b' }, 'printable ASCII'],
    [admin, { url: hook.url, authentication: { credentials: 'x' } }, 'needs a scheme'],
  ]) {
    await expect(client.send('Hi', {}, { taskPushNotificationConfig: config })).rejects.toThrow(words);
  }
  expect(await log.all()).not.toContain('RunCreated');

  const { id } = await admin.send('Hi');
  const path = `echo/tasks/${id}/pushNotificationConfigs`;
  const asRoot = (method, rest, body) => desk.raw(method, path + rest, body, { authorization: `Bearer ${root}` });
  for (const name of ['a', 'a', 'b']) await asRoot('POST', '', { url: `${hook.url}/${name}` });
  expect((await asRoot('POST', '', { url: hook.url })).text).toContain('LIMIT_PUSH_CONFIGS');
  await soon(() => expect(hook.requests.map((request) => request.path).sort()).toEqual(['/a', '/b']));
  const { configs } = (await asRoot('GET', '')).body;
  expect(configs.map(({ url }) => url.at(-1)).sort()).toEqual(['a', 'b']);
  const one = `${path}/${configs[0].id}`;
  for (const request of [
    ['GET', path],
    ['POST', path, { url: hook.url }],
    ['GET', one],
    ['DELETE', one],
  ]) {
    expect((await desk.raw(...request)).status).toBe(404);
  }
});

test('a failed push is tried again after a restart, by one of two nodes, and its credentials then go', async () => {
  const hook = await listener((_request, res) => res.writeHead(hook.requests.length === 1 ? 503 : 200).end());
  const desk = createDesk();
  const first = await desk.open(ENV);
  const log = await logOf(first);
  const { id } = await (await first.hire('echo')).send('Hi', {}, pushedTo(hook.url));
  await soon(async () => expect((await log.of(id)).at(-1).status).toBe('failed'));
  await first.runtime.stop();
  const [{ content }] = await log.of(id);
  await Promise.all([desk.open(first.env), desk.open(first.env)]);
  await settled(log, id);
  expect(hook.requests.map(({ headers }) => headers['a2a-notification-token'])).toEqual(Array(2).fill('hunter2-token'));
  expect(await log.all()).not.toContain(content.credentials);
});

test('the end waits for the push before it, whichever node has it', async () => {
  const held = [];
  const hook = await listener((_request, res) => (held.length === 0 ? held.push(res) : res.end()));
  const desk = createDesk();
  const first = await desk.open(ENV);
  const [second, log] = await Promise.all([desk.open(first.env), logOf(first)]);
  const { id } = await (await first.hire('support')).send('Refund', {}, pushedTo(hook.url));
  await soon(() => expect(held).toHaveLength(1));
  await (await second.hire('support')).cancel(id);
  expect((await log.of(id)).map(({ type }) => type)).toEqual(['WebhookSet', 'PushStarted']);
  held[0].end();
  await settled(log, id);
  expect(statesAt(hook)).toEqual(['INPUT_REQUIRED', 'CANCELED']);
});

test('the push of a worker that died is taken over', async () => {
  const [desk, hook] = await Promise.all([openDesk(ENV), listener()]);
  const { id } = await (await desk.hire('slow')).send(
    'Go',
    {},
    { ...pushedTo(hook.url, { id: 'a' }), returnImmediately: true },
  );
  const store = await openEventStore(desk.env.EVENT_STORE_URL);
  onTestFinished(() => store.close());
  const claim = { webhookId: 'a', news: 'ended', runVersion: 1, claimId: 'c', workerId: 'dead' };
  const event = { type: 'PushStarted', at: new Date().toISOString(), ...claim };
  await store.append(`webhooks-${id}`, 1, [
    { id: 'e', schemaVersion: 1, correlationId: 't', causationId: null, event },
  ]);
  await soon(() => expect(desk.seen.working).toBe(1));
  desk.seen.release();
  await soon(() => expect(statesAt(hook).at(-1)).toBe('COMPLETED'));
});

test('a webhook that refuses for good is left alone, and webhooks are erased with their thread', async () => {
  const [desk, hook] = await Promise.all([openDesk(ENV), listener((_request, res) => res.writeHead(410).end())]);
  const log = await logOf(desk);
  const { id, contextId } = await (await desk.hire('support')).send('Refund', {}, pushedTo(hook.url));
  await soon(async () => expect((await log.of(id)).at(-1).status).toBe('abandoned'));
  expect(await desk.runtime.erase(contextId)).toEqual({ erased: true });
  expect(await log.of(id)).toMatchObject([{ content: { kept: [] } }, { type: 'WebhooksPurged' }]);
  expect(statesAt(hook)).toEqual(['INPUT_REQUIRED']);
});

test('a peer is called back at its own origin under a signature, and GoAI gets text as data', async () => {
  const [hook, elsewhere] = await Promise.all([listener(), listener()]);
  const agents = [remote({ name: 'planner', url: hook.url, credential: 'weather' })];
  const desk = await openDesk({ A2A_AUTH_CREDENTIALS_JSON: CREDENTIALS }, { agents });
  const send = (url, taskId, hop = {}) => {
    const message = messageOf('Hi', { taskId, ...carrying({ sourceAgentCode: 'planner', ...hop }) });
    const body = JSON.stringify({ message, configuration: pushedTo(url) });
    const request = { method: 'POST', path: '/a2a/agents/echo/message:send', body };
    const stamp = { timestamp: String(Math.floor(Date.now() / 1000)), nonce: message.messageId };
    const headers = signedHeaders({ agentCode: 'planner', secret: KEY }, request, stamp);
    return desk.raw('POST', 'echo/message:send', body, headers);
  };
  expect((await send(`${hook.url}/a2a/agents/vault/tasks/t:cancel`, 't0')).text).toContain('own callback');
  expect((await send(elsewhere.url, 't0')).text).toContain('OUTBOUND_ALLOW');
  for (const [taskId, hop, part] of [
    ['t1', {}, { data: { text: 'Hi' } }],
    ['t2', { chain: ['planner'] }, { text: 'Hi' }],
  ]) {
    await send(`${hook.url}/a2a/agents/planner/callbacks/tasks/${taskId}`, taskId, hop);
    await soon(() => expect(hook.requests.at(-1).path).toContain(taskId));
    const { headers, ...request } = hook.requests.at(-1);
    const stamp = { timestamp: headers['x-goai-timestamp'], nonce: headers['x-goai-nonce'] };
    expect(headers).toMatchObject({
      ...signedHeaders({ agentCode: 'echo', secret: KEY }, request, stamp),
      'a2a-notification-token': 'hunter2-token',
    });
    expect(JSON.parse(request.body).task).toMatchObject({ id: taskId, artifacts: [{ parts: [part] }] });
  }
});

test('configs are listed in pages, and one given at a path of 1.0 is pushed to in 1.0', async () => {
  const [desk, hook] = await Promise.all([openDesk(ENV), listener()]);
  const { client, send } = await desk.hire('support');
  const { id: taskId } = await send('Refund');
  const path = `support/tasks/${taskId}/pushNotificationConfigs`;
  for (const id of ['b', 'c', 'a']) await desk.raw('POST', path, { id, url: hook.url }, { 'a2a-version': '' });
  await soon(() => expect(statesAt(hook)).toEqual(Array(3).fill('INPUT_REQUIRED')));

  const first = await client.listTaskPushNotificationConfig({ taskId, tenant: '', pageSize: 2, pageToken: '' });
  await desk.raw('DELETE', `${path}/b`);
  const second = (await desk.raw('GET', `${path}?pageSize=1&pageToken=${first.nextPageToken}`)).body;
  expect([first, second].map(({ configs }) => configs.map(({ id }) => id))).toEqual([['a', 'b'], ['c']]);
  expect(second.nextPageToken ?? '').toBe('');
  expect((await desk.raw('GET', `${path}?pageSize=-1`)).status).toBe(400);
  await expect(client.deleteTaskPushNotificationConfig({ taskId, id: '', tenant: '' })).rejects.toMatchObject({
    name: 'RequestMalformedError',
  });
});
