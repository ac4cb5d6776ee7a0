import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { signedHeaders } from '../../gateways/identity/hmac.ts';
import { createKeys } from '../../gateways/identity/keys.ts';
import { SECRET, token } from '../harness/server.ts';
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
