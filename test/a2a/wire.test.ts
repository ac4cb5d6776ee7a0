import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import express from 'express';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Repository } from '../../commands/repository.ts';
import { EXTENSION, hire, messageOf, openDesk } from './desk.ts';

const LEGACY = { 'a2a-version': '' };
const rpc = (method, params) => ({ jsonrpc: '2.0', id: 7, method, params });
const legacyMessage = (text) => ({ kind: 'message', messageId: text, role: 'user', parts: [{ kind: 'text', text }] });
const framesOf = ({ text }) => [...text.matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json));

test('a card is public, cacheable, in the asked version, and tells nothing of the inside', async () => {
  const { api, url, raw } = await openDesk();
  const card = (agentCode, headers) => api('GET', `/a2a/agents/${agentCode}/.well-known/agent-card.json`, { headers });
  const current = await card('vault', { 'a2a-version': '1.0' });
  expect(current.body).toMatchObject({
    name: 'vault',
    skills: [{ id: 'vault', tags: ['vault'] }],
    capabilities: { streaming: true, extensions: [{ uri: EXTENSION, params: { agentCode: 'vault' } }] },
    securitySchemes: { goaiHMACSHA256: { httpAuthSecurityScheme: { scheme: 'GoAI-HMAC-SHA256' } } },
  });
  expect(current.body.url).toBeUndefined();
  expect(current.text).not.toMatch(/Secret|\$case|vault:open|vault.act/);
  expect((await raw('GET', 'vault/extendedAgentCard')).body.securityRequirements[0].schemes.bearer.list).toEqual([
    'vault:open',
  ]);
  const cached = { 'a2a-version': '1.0', 'if-none-match': current.headers.get('etag'), 'cache-control': 'max-age=0' };
  expect((await card('vault', cached)).status).toBe(304);
  expect((await card('echo')).body).toMatchObject({
    description: 'Repeats.',
    protocolVersion: '0.3',
    url: `${url}/a2a/agents/echo`,
    preferredTransport: 'JSONRPC',
    securitySchemes: { bearer: { type: 'http', scheme: 'Bearer' } },
  });
  expect((await card('nobody')).status).toBe(404);
});

test('a request without a version is 0.3: it waits by default, and marks the last event of a stream', async () => {
  const { raw } = await openDesk();
  const configuration = { acceptedOutputModes: ['text'] };
  const sent = await raw('POST', 'echo', rpc('message/send', { message: legacyMessage('Hi'), configuration }), LEGACY);
  expect(sent.body).toMatchObject({ id: 7, result: { kind: 'task', status: { state: 'completed' } } });
  const frames = framesOf(
    await raw('POST', 'support', rpc('message/stream', { message: legacyMessage('Refund') }), LEGACY),
  );
  expect(frames.filter(({ result }) => result.final)).toEqual([frames.at(-1)]);
  expect(frames.at(-1).result.status.state).toBe('input-required');
  const message = { messageId: 'rest', role: 'ROLE_USER', content: [{ text: 'Refund' }] };
  const updates = framesOf(await raw('POST', 'support/v1/message:stream', { message }, LEGACY));
  expect(updates.filter(({ statusUpdate }) => statusUpdate?.final)).toEqual([updates.at(-1)]);
  const asking = await raw('GET', `support/v1/tasks/${updates[0].task.id}`, undefined, LEGACY);
  expect(updates.at(-1).statusUpdate.status).toEqual(asking.body.status);
  expect((await raw('POST', 'echo', rpc('SendMessage', {}), LEGACY)).body.error).toEqual({
    code: -32601,
    message: expect.stringContaining('send "A2A-Version: 1.0"'),
  });

  const headers = { 'a2a-version': '1.0.2', 'a2a-extensions': `urn:other, ${EXTENSION}` };
  for (const [path, body] of [
    ['echo', rpc('SendMessage', { message: messageOf('Hi') })],
    ['echo/message:send', { message: messageOf('Hi') }],
  ]) {
    const reply = await raw('POST', path, `\uFEFF${JSON.stringify(body)}`, headers);
    expect([reply.text, reply.headers.get('a2a-extensions')]).toEqual([
      expect.stringContaining('COMPLETED'),
      EXTENSION,
    ]);
  }
});

test("bad requests get the specification's codes", async () => {
  const { raw, api } = await openDesk({ LIMIT_BODY_BYTES: '2000' });
  const send = (more, configuration) => rpc('SendMessage', { message: messageOf('Hi', more), configuration });
  const cases = [
    ['{"jsonrpc"', -32700],
    [[send()], -32600],
    [{ ...send(), jsonrpc: '1.0' }, -32600],
    [rpc('Dance', {}), -32601],
    [rpc('SendMessage', {}), -32602],
    [rpc('GetTask', {}), -32602],
    [rpc('GetTask', { id: 'x', historyLength: -1 }), -32602],
    [send({ messageId: '' }), -32602],
    [send({ role: 'ROLE_AGENT' }), -32602],
    [send({ parts: [] }), -32602],
    [send({ parts: [{ text: ' ' }] }), -32602],
    [send({ parts: [{ text: { a: 1 } }] }), -32602],
    [send({ parts: [{ raw: '%%%', mediaType: 'image/png' }] }), -32602],
    [send({ parts: [{ data: JSON.parse('['.repeat(70) + ']'.repeat(70)) }] }), -32602],
    [send({ contextId: 'x'.repeat(65) }), -32602],
    [send({ context_id: {} }), -32602],
    [send({}, { return_immediately: 'false' }), -32602],
    [send({ referenceTaskIds: Array(17).fill('t') }), -32602],
    [rpc('CreateTaskPushNotificationConfig', { taskId: 'x', url: 'https://a.example', token: {} }), -32602],
    [rpc('ListTaskPushNotificationConfigs', {}), -32602],
    [send({}, { acceptedOutputModes: ['image/png'] }), -32005],
    [send(), -32005, { 'content-type': 'text/plain' }],
    [send(), -32009, { 'a2a-version': '2.0' }],
    [rpc('SubscribeToTask', { id: 'x' }), -32001],
  ];
  for (const [body, code, headers] of cases) {
    const reply = await raw('POST', 'echo', body, headers);
    expect([body, reply.status, reply.body.error?.code]).toEqual([body, 200, code]);
  }
  const details = [
    { '@type': 'type.googleapis.com/google.rpc.ErrorInfo', reason: 'TASK_NOT_FOUND', domain: 'a2a-protocol.org' },
  ];
  expect((await raw('POST', 'echo', rpc('GetTask', { id: 'x' }))).body.error.data).toEqual(details);
  expect((await raw('GET', 'echo/tasks/x')).body.error).toMatchObject({ code: 404, status: 'NOT_FOUND', details });

  const statuses = [
    [await api('POST', '/a2a/agents/echo/message:send', { body: {} }), 'UNAUTHENTICATED'],
    [await raw('POST', 'vault/message:stream', send().params), 'PERMISSION_DENIED'],
    [await raw('POST', 'nobody/message:send', send().params), 'NOT_FOUND'],
    [await raw('GET', 'echo/nothing/at/all'), 'NOT_FOUND'],
    [await raw('GET', 'nobody/tasks'), 'NOT_FOUND'],
    [await raw('GET', 'echo/tasks?includeArtifacts=yes'), 'INVALID_ARGUMENT'],
    [await raw('GET', 'echo/tasks/%E0'), 'INVALID_ARGUMENT'],
    [await raw('POST', 'echo/message:send', { message: messageOf('x'.repeat(2000)) }), 'RESOURCE_EXHAUSTED'],
  ];
  expect(statuses.map(([{ status }]) => status)).toEqual([401, 403, 404, 404, 404, 400, 400, 413]);
  for (const [{ body, headers }, name] of statuses) {
    expect([body.error.status, headers.get('content-type')]).toEqual([name, 'application/a2a+json; charset=utf-8']);
  }
  expect(statuses[0][0].headers.get('www-authenticate')).toContain('Bearer');
  expect((await raw('GET', 'echo/tasks')).body.totalSize).toBe(0);
});

/** The value with one of its places, at any depth, replaced by each of the odd ones. */
function* spoilt(value, odd) {
  yield* odd;
  if (typeof value !== 'object') return;
  for (const [key, child] of Object.entries(value)) {
    for (const other of spoilt(child, odd)) yield Object.assign(structuredClone(value), { [key]: other });
  }
}

test('no misshapen message, in any dialect, is an internal error', async () => {
  const { raw } = await openDesk();
  const [ids, configuration] = [{ messageId: 'm', taskId: 'none', extensions: [] }, { acceptedOutputModes: [] }];
  const current = { message: { ...ids, role: 'ROLE_USER', parts: [{ raw: 'AA==' }] }, configuration };
  const legacy = {
    message: { ...ids, role: 'user', parts: [{ kind: 'file', file: { bytes: 'AA==' } }] },
    configuration,
  };
  const proto = {
    message: { ...ids, role: 'ROLE_USER', content: [{ file: { fileWithBytes: 'AA==' } }, { data: { data: {} } }] },
    configuration,
  };
  const dialects = [
    ['nobody/message:send', current, (body) => body],
    ['nobody', legacy, (params) => rpc('message/send', params), LEGACY],
    ['nobody/v1/message:send', proto, (body) => body, LEGACY],
  ];
  const leaks = [];
  for (const [path, good, wrap, headers] of dialects) {
    for (const bad of spoilt(good, [null, 7, {}])) {
      const { status, text } = await raw('POST', path, JSON.stringify(wrap(bad)), headers);
      if (status >= 500 || /-32603|Cannot read|is not iterable/.test(text)) leaks.push([JSON.stringify(bad), text]);
    }
  }
  expect(leaks).toEqual([]);
});

test('a failure inside is logged, and the client learns nothing of it', async () => {
  const { raw } = await openDesk();
  const real = Repository.prototype.load;
  const load = vi.spyOn(Repository.prototype, 'load').mockImplementation(function (id) {
    return id === 'cursed' ? Promise.reject(new Error('password=hunter2')) : real.call(this, id);
  });
  onTestFinished(() => load.mockRestore());
  const replies = [
    await raw('GET', 'echo/tasks/cursed'),
    await raw('GET', 'echo/v1/tasks/cursed:subscribe', undefined, LEGACY),
    await raw('POST', 'echo', rpc('SubscribeToTask', { id: 'cursed' })),
  ];
  for (const { status, text } of replies)
    expect([status, /hunter2/.test(text), /trace id/.test(text)]).toEqual([500, false, true]);
  expect(replies[2].body).toMatchObject({ id: 7, error: { code: -32603 } });
});

test("under a host app's prefix and parser, the card leads to the agent and the manual's requests work", async () => {
  const desk = await openDesk();
  const server = express().use(express.json()).use('/ai', desk.runtime.router).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  const echo = await hire(`http://127.0.0.1:${server.address().port}/ai`, 'echo', desk.ada);
  expect((await echo.send('Hi')).artifacts[0].parts).toEqual([{ text: 'Hi' }]);

  const page = readFileSync('docs/a2a.md', 'utf8');
  const [opening, answer] = [...page.matchAll(/-d '([^']+)'/g)].map(([, json]) => json);
  const { task } = (await desk.raw('POST', 'support/message:send', opening)).body;
  await desk.raw('POST', 'support/message:send', answer.replace('TASK_ID', task.id));
  expect(desk.seen.refunds).toEqual([5]);
  const [, byId] = /```json\n([^`]+)```/.exec(page);
  const next = (await desk.raw('GET', `support/tasks/${task.id}`)).body.status.message.metadata[EXTENSION].questions[0];
  await desk.raw('POST', 'support/message:send', byId.replace('TASK_ID', task.id).replace('QUESTION_ID', next.id));
  expect(desk.seen.refunds).toEqual([5, 900]);
});
