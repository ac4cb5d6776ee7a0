import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import fc from 'fast-check';
import { agent, app, remote, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { signedHeaders } from '../../gateways/identity/hmac.ts';
import { openCoordination } from '../../src/adapters/coordination/index.ts';
import { startEngine } from '../../src/engine.ts';
import { readSettings } from '../../src/settings.ts';
import { Agenda } from '../../src/testing/agenda.ts';
import { TestTime } from '../../src/testing/test-time.ts';
import { hiring } from '../a2a-client/hirer.ts';
import { sdkAgent, site, works } from '../a2a-client/sdk-agent.ts';
import { RAISED_LIMITS } from '../harness/raised-limits.ts';
import { SECRET, token } from '../harness/server.ts';
import { anyText, spoilt, spoiltHeader } from './mutations.ts';

// For a longer search: FUZZ_SEED=7 FUZZ_RUNS=1000 npx vitest run test/limits/parsers
const SEED = Number(process.env.FUZZ_SEED ?? 1);
const RUNS = Number(process.env.FUZZ_RUNS ?? 50);
/** It only ends a request that hangs. */
const HANG_MS = 30_000;

const pay = tool({ input: z.object({ amount: z.number() }), approval: true, run: () => 'paid' });
const look = tool({ input: z.object({ id: z.string() }), readOnly: true, run: ({ id }) => id });
const bank = service({ name: 'bank', tools: { pay, look } });
const paying = scriptedModel(({ toolResults }) =>
  toolResults.length > 0 ? 'Done.' : { toolCalls: [{ name: 'bank.pay', input: { amount: 1 } }] },
);

/** A server whose clock stands still, so that once it has settled only a request can add to its log. */
async function openServer() {
  const { app: host, url } = await site();
  const callbacks = [];
  const peer = await sdkAgent(works, {
    push: true,
    intercept(req, _res, next) {
      const configuration = req.body?.params?.configuration;
      if (configuration) callbacks.push(configuration.taskPushNotificationConfig);
      delete configuration?.taskPushNotificationConfig;
      next();
    },
  });
  const model = scriptedModel(() => 'Hi.');
  const served = app({
    agents: [
      agent({ name: 'echo', model }),
      agent({ name: 'payer', model: paying, services: [bank] }),
      remote({ name: 'peer', url: peer.url }),
    ],
    flows: [hiring('peer')],
    services: [bank],
    offlineModel: model,
  });
  const settings = readSettings({
    EVENT_STORE_URL: 'sqlite::memory:',
    READ_MODEL_URL: 'sqlite::memory:',
    JWT_SECRET: SECRET,
    LOG_LEVEL: process.env.FUZZ_RUNS ? 'error' : 'silent',
    ...RAISED_LIMITS,
    AUTH_REGISTRATION: 'open',
    AUTH_LOGIN_ATTEMPTS: '1000000',
    A2A_HEALTH_CHECK_INTERVAL_SECONDS: '0',
    A2A_CALLBACK_BASE_URL: url,
  });
  const time = new TestTime(Date.now());
  const engine = await startEngine(served, settings, { time });
  const coordination = await openCoordination(settings);
  onTestFinished(() => engine.stop(0).then(coordination.close));
  host.set('trust proxy', true).use(engine.http.router);
  const agenda = new Agenda(engine, time, coordination);
  const settle = () => agenda.settle(AbortSignal.timeout(HANG_MS));
  const usual = {
    authorization: `Bearer ${await token('root', { roles: ['admin'] })}`,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  };

  /** `mayRecord` is for a refusal that is audited. */
  async function send({ method = 'POST', path, body, headers, mayRecord = false }) {
    const before = await engine.log.head();
    const named = Object.entries({ ...usual, ...headers }).filter(([, value]) => value !== undefined);
    const options = { method, headers: Object.fromEntries(named), signal: AbortSignal.timeout(HANG_MS) };
    // Unlike fetch, it sends any Host.
    const [response] = await once(httpRequest(new URL(path, url), options).end(JSON.stringify(body)), 'response');
    const text = await readText(response);
    expect(response.statusCode, text).toBeLessThan(500);
    expect(text).not.toMatch(/"code":(-32603|"INTERNAL_ERROR")/);
    const isRefused = response.statusCode >= 400 || (!mayRecord && /"error":{"code":-/.test(text));
    if (isRefused) expect(await engine.log.readAll(before, 10), text).toEqual([]);
    else if (method !== 'GET') await settle();
    return { isRefused, text, headers: response.headers };
  }

  async function accept(request) {
    const answer = await send(request);
    expect(answer.isRefused, `${request.path}: ${answer.text}`).toBe(false);
    return answer;
  }

  /** Sends `{ path, … }` as it is generated, and reports every failure, since each has its own cause. */
  async function withstand(requests, runs = RUNS) {
    const failures = [];
    let refusals = 0;
    for (const request of fc.sample(requests, { seed: SEED, numRuns: runs })) {
      await send(request).then(
        ({ isRefused }) => (refusals += Number(isRefused)),
        ({ message }) => failures.push(`${JSON.stringify([request.path, request.headers, request.body])}: ${message}`),
      );
    }
    expect(failures.join('\n')).toBe('');
    expect(refusals).toBeGreaterThan(0);
  }

  const start = (agent_code, run_id) =>
    accept({ path: '/api/runs', body: { agent_code, run_id, thread_id: run_id, input: 'Hello' } });
  await start('echo', 'ended');
  await start('payer', 'waiting');
  const { interrupts } = JSON.parse((await accept({ method: 'GET', path: '/api/runs/waiting' })).text).data;
  const resume = [
    { interruptId: interrupts[0].id, status: 'resolved', payload: { approved: true, input: { amount: 2 } } },
  ];
  return { send, accept, withstand, start, resume, callbacks, peer };
}

let count = 0;

/** A `#` in a body or a header becomes a new number each time, so that no request is taken for a repeat. */
function numbered({ body, headers = {}, ...request }) {
  const fresh = (value) => value && JSON.parse(JSON.stringify(value).replaceAll('#', ++count));
  return { ...request, body: fresh(body), headers: { ...headers, ...fresh(headers) } };
}

const variantsOf = (requests) =>
  fc.oneof(...requests.map((request) => spoilt(request.body).map((body) => numbered({ ...request, body }))));

const rpc = (method, params) => ({ jsonrpc: '2.0', id: 1, method, params });
const schema = { type: 'object', properties: { a: { type: 'string', pattern: 'a+' } }, required: ['a'] };

const definition = {
  entry_node: 'a',
  nodes: [
    { key: 'a', type: 'llm', config: { prompt: '{{ input.text }}', output_schema: schema } },
    { key: 'b', type: 'tool', config: { server_code: 'bank', tool_name: 'look', input: { id: 'x' } } },
  ],
  edges: [{ from: 'a', to: 'b', when: 'input.ok' }],
};
const capability = { name: 'C', capability_type: 'custom', version: '1', input_schema: schema, config_json: '{}' };
const endpointAt = (address) => ({ address, auth_type: 'none', config: { a: 1 } });
const mcpServerAt = (endpoint) => ({ name: 'S', endpoint, tools: { a: { read_only: true, scopes: ['s'] } } });
const account = { username: 'user#', email: 'a@example.com', password: 'long enough' };
const grants = { roles: ['member'], scopes: ['s'] };

test('REST withstands spoilt bodies', async () => {
  const { accept, withstand, resume, peer } = await openServer();
  const messages = [{ role: 'user', content: 'Hello' }];
  await accept({ path: '/api/agents', body: { agent_code: 'stored', name: 'Stored' } });
  const bodies = {
    '/api/runs': { agent_code: 'echo', run_id: 'r#', thread_id: 't#', input: { messages }, trigger_type: 'api' },
    '/api/runs/waiting/resume': { resume },
    '/api/runs/ended/feedback': { rating: 'up', comment: 'Good.' },
    '/api/runs/ended/fork': { step: 'echo/turn-1', instructions: 'Be brief.', allow_tools: ['bank.look'] },
    '/api/chat': { messages },
    '/api/events/news': { text: 'Hello' },
    '/api/agents': { agent_code: 'a#', name: 'A', description: 'An agent.' },
    '/api/agents/stored/workflows': { version: 1, definition },
    '/api/agents/stored/capabilities': { capability_code: 'c#', ...capability },
    '/api/agents/stored/endpoints': { endpoint_code: 'e#', ...endpointAt(peer.url) },
    '/api/mcp/servers': { server_code: 's#', ...mcpServerAt(peer.url) },
    '/api/users': { ...account, ...grants },
  };
  await withstand(variantsOf(Object.entries(bodies).map(([path, body]) => ({ path, body }))), 2 * RUNS);
});

test('every PUT withstands spoilt bodies', async () => {
  const { accept, withstand, peer } = await openServer();
  const made = await accept({ path: '/api/users', body: { ...account, username: 'ada' } });
  const agent = '/api/agents/stored';
  const collections = [
    ['/api/agents', { agent_code: 'stored' }, { name: 'A', description: 'An agent.' }],
    [`${agent}/workflows`, { version: 1 }, { definition }],
    [`${agent}/capabilities`, { capability_code: 'c' }, capability],
    [`${agent}/endpoints`, { endpoint_code: 'e' }, endpointAt(peer.url)],
    ['/api/mcp/servers', { server_code: 's' }, mcpServerAt(peer.url)],
  ];
  for (const [path, key, body] of collections) await accept({ path, body: { ...key, ...body } });
  const requests = [
    ...collections.map(([path, key, body]) => ({ path: `${path}/${Object.values(key)}`, body })),
    { path: `/api/users/${JSON.parse(made.text).data.id}`, body: { ...account, ...grants } },
  ].map((request) => ({ ...request, method: 'PUT' }));
  for (const request of requests) await accept(numbered(request));
  const { paths } = JSON.parse((await accept({ method: 'GET', path: '/openapi.json' })).text);
  expect(Object.values(paths).filter(({ put }) => put)).toHaveLength(requests.length);
  await withstand(variantsOf(requests));
});

test('registration and login withstand spoilt bodies', async () => {
  const { accept, withstand } = await openServer();
  const requests = [
    { path: '/auth/register', body: account },
    { path: '/auth/login', body: { username: 'ada', password: account.password } },
  ].map((request) => ({ ...request, headers: { authorization: undefined } }));
  await accept({ ...requests[0], body: { ...account, username: 'ada' } });
  await accept(requests[1]);
  await withstand(variantsOf(requests), RUNS / 2);
});

test('every gateway withstands spoilt headers', async () => {
  const { accept, withstand } = await openServer();
  const common = {
    host: 'localhost:8080',
    authorization: `Bearer ${await token('ada', { scopes: ['event:publish'] })}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json; charset=utf-8',
    'content-encoding': 'identity',
    traceparent: `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`,
    'x-trace-id': 'trace',
    'x-forwarded-for': '::ffff:127.0.0.1',
    'x-forwarded-host': 'localhost',
    'x-forwarded-proto': 'http',
    'if-none-match': '"a"',
    origin: undefined,
  };
  const keyed = { 'idempotency-key': 'key-#' };
  const a2a = { 'a2a-version': '1.0', 'a2a-extensions': 'urn:a, urn:b' };
  const mcp = { 'mcp-session-id': 'a', 'mcp-protocol-version': '2025-06-18', 'last-event-id': '1' };
  const sending = { message: { messageId: 'm#', role: 'ROLE_USER', parts: [{ text: 'Hi' }] } };
  const requests = [
    { path: '/api/runs', headers: keyed, body: { agent_code: 'echo', input: 'Hi' } },
    { path: '/api/events/news', headers: keyed, body: {} },
    { path: '/api/agents/echo/agui', body: { messages: [{ id: 'a', role: 'user', content: 'Hi' }] } },
    { path: '/a2a/agents/echo', headers: a2a, body: rpc('SendMessage', sending) },
    { path: '/a2a/agents/echo/message:send', headers: a2a, body: sending },
    { path: '/mcp', headers: mcp, body: rpc('tools/list') },
    ...['/a2a/agents/echo/.well-known/agent-card.json', '/.well-known/oauth-protected-resource/mcp', '/console/'].map(
      (path) => ({ method: 'GET', path, headers: { ...a2a, range: 'bytes=0-9' } }),
    ),
    { method: 'OPTIONS', path: '/api/runs', headers: { 'access-control-request-headers': 'authorization' } },
  ].map((request) => ({ ...request, headers: { ...common, ...request.headers } }));
  for (const request of requests) await accept(numbered(request));
  const stamp = { timestamp: String(Math.floor(Date.now() / 1000)), nonce: 'n'.repeat(16) };
  const listing = { method: 'GET', path: '/a2a/agents/echo/tasks' };
  const refused = [
    { ...listing, headers: signedHeaders({ agentCode: 'payer', secret: 'another secret' }, listing, stamp) },
    { path: '/auth/login', headers: common, body: { username: 'nobody#', password: 'wrong' } },
  ];
  const variants = [...requests, ...refused].map((request) =>
    spoiltHeader(request.headers).map((headers) => numbered({ ...request, headers })),
  );
  await withstand(fc.oneof(...variants), 2 * RUNS);
});

test('REST withstands odd paths and queries on every route that reads', async () => {
  const { accept, withstand } = await openServer();
  const { paths } = JSON.parse((await accept({ method: 'GET', path: '/openapi.json' })).text);
  const encoded = anyText.map((text) => encodeURIComponent(text.toWellFormed()));
  const cursors = spoilt(['2030-01-01T00:00:00.000Z', 'id']).map((value) =>
    Buffer.from(JSON.stringify(value) ?? '').toString('base64url'),
  );
  const requests = Object.entries(paths).flatMap(([path, { get }]) =>
    (get?.parameters ?? []).flatMap(({ in: place, name }) => {
      const at = (value) => (place === 'path' ? path.replace(`{${name}}`, value) : `${path}?${name}=${value}`);
      return ['path', 'query'].includes(place)
        ? (name === 'cursor' ? fc.oneof(encoded, cursors) : encoded).map((value) => ({
            method: 'GET',
            path: at(value).replace(/{\w+}/g, 'ended'),
          }))
        : [];
    }),
  );
  await withstand(fc.oneof(...requests), 2 * RUNS);
});

test('AG-UI withstands spoilt input', async () => {
  const { accept, withstand, resume } = await openServer();
  const image = { type: 'image', source: { type: 'data', value: 'AAAA', mimeType: 'image/png' } };
  const call = { id: 'c', type: 'function', function: { name: 'pick', arguments: '{}' } };
  const body = {
    threadId: 't#',
    runId: 'r#',
    messages: [
      { id: 'a', role: 'user', content: [{ type: 'text', text: 'Hello' }, image] },
      { id: 'b', role: 'assistant', content: 'Wait.', toolCalls: [call] },
      { id: 'c', role: 'tool', toolCallId: 'c', content: 'blue' },
      { id: 'd', role: 'user', content: 'Go on.' },
    ],
    tools: [{ name: 'pick', description: 'Picks.', parameters: schema }],
    context: [{ description: 'Page', value: 'Home' }],
    state: { tab: 1 },
    forwardedProps: { a: 1 },
  };
  const request = { path: '/api/agents/echo/agui', body };
  await accept({ ...request, body: { ...body, threadId: 't', runId: 'r' } });
  const resuming = { path: '/api/agents/payer/agui', body: { threadId: 'waiting', runId: 'r#', messages: [], resume } };
  const attaching = { path: '/api/copilotkit/agent/echo/connect', body: { threadId: 'ended' } };
  await withstand(variantsOf([request, request, request, resuming, attaching]));
});

test('A2A withstands spoilt requests, in both versions and bindings', async () => {
  const { accept, withstand, peer } = await openServer();
  const path = '/a2a/agents/echo';
  const parts = [{ text: 'Hi' }, { data: { a: 1 } }, { raw: 'AAAA', mediaType: 'image/png', filename: 'a.png' }];
  const message = {
    messageId: 'm#',
    contextId: 'c#',
    role: 'ROLE_USER',
    parts,
    metadata: { a: 1 },
    referenceTaskIds: [],
  };
  const sending = {
    message,
    configuration: { historyLength: 1, acceptedOutputModes: ['text/plain'], returnImmediately: false },
  };
  const legacyParts = [
    { kind: 'text', text: 'Hi' },
    { kind: 'file', file: { bytes: 'AAAA', mimeType: 'image/png' } },
  ];
  const legacy = {
    message: { kind: 'message', messageId: 'm#', role: 'user', parts: legacyParts },
    configuration: { blocking: true },
  };
  const headers = { 'a2a-version': '1.0' };
  const first = rpc('SendMessage', { message: { ...message, messageId: 'm', contextId: 'c' } });
  const { id } = JSON.parse((await accept({ path, headers, body: first })).text).result.task;
  const listing = {
    contextId: 'c',
    pageSize: 1,
    pageToken: '',
    status: 'TASK_STATE_COMPLETED',
    statusTimestampAfter: '2020-01-01T00:00:00Z',
  };
  const config = { url: peer.url, token: 't', authentication: { scheme: 'Bearer', credentials: 'c' } };
  const current = [
    rpc('SendMessage', sending),
    rpc('SendStreamingMessage', sending),
    rpc('GetTask', { id, historyLength: 1 }),
    rpc('ListTasks', listing),
    rpc('CancelTask', { id }),
    rpc('CreateTaskPushNotificationConfig', { taskId: id, ...config }),
  ];
  const requests = [
    ...current.map((body) => ({ path, headers, body })),
    { path, body: rpc('message/send', legacy) },
    { path, body: rpc('tasks/pushNotificationConfig/set', { taskId: id, pushNotificationConfig: config }) },
    { path: `${path}/message:send`, headers, body: sending },
    {
      path: `${path}/v1/message:send`,
      body: { message: { messageId: 'm#', role: 'ROLE_USER', content: [{ text: 'Hi' }, { data: { data: {} } }] } },
    },
  ];
  await withstand(variantsOf(requests), 2 * RUNS);
});

test('MCP withstands spoilt requests', async () => {
  const { accept, withstand } = await openServer();
  const path = '/mcp';
  const greeting = rpc('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'a', version: '1' },
  });
  const session = (await accept({ path, body: greeting })).headers['mcp-session-id'];
  const headers = session ? { 'mcp-session-id': session } : {};
  const calling = (name, input) => ({
    path,
    headers,
    mayRecord: true,
    body: rpc('tools/call', { name, arguments: input, _meta: { progressToken: 1 } }),
  });
  await accept(calling('bank_look', { id: 'a' }));
  await withstand(
    variantsOf([
      { path, body: greeting },
      { path, headers, body: rpc('tools/list', { cursor: '' }) },
      calling('bank_look', { id: 'a' }),
      calling('echo', { message: 'Hi', thread_id: 't#' }),
      calling('refold_result', { run_id: 'ended' }),
    ]),
  );
});

test('callbacks withstand spoilt events', async () => {
  const { send, accept, withstand, start, callbacks, peer } = await openServer();
  await start('hire_peer', 'hiring');
  await expect.poll(() => peer.turns).toHaveLength(1);
  const [[{ url: path, token }], [{ taskId, contextId }]] = [callbacks, peer.turns];
  const status = {
    state: 'TASK_STATE_WORKING',
    message: { messageId: 'm', role: 'ROLE_AGENT', parts: [{ text: 'Soon.' }] },
  };
  const artifact = { artifactId: 'a', parts: [{ text: 'Done.' }, { data: { a: 1 } }, { raw: 'AAAA' }] };
  const requests = [
    { statusUpdate: { taskId, contextId, status } },
    { artifactUpdate: { taskId, contextId, artifact } },
    { task: { id: taskId, contextId, status: { state: 'TASK_STATE_COMPLETED' }, artifacts: [artifact] } },
    { kind: 'status-update', taskId, contextId, final: false, status: { state: 'working' } },
  ].map((body) => ({ path, body, headers: { 'a2a-notification-token': token } }));
  await accept(requests[0]);
  const hollow = { artifactUpdate: { taskId, artifact: { parts: [{ raw: { length: 1000 } }] } } };
  expect((await send({ ...requests[0], body: hollow })).isRefused).toBe(true);
  await withstand(variantsOf(requests));
});
