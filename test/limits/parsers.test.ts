import fc from 'fast-check';
import { agent, app, remote, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { openCoordination } from '../../src/adapters/coordination/index.ts';
import { startEngine } from '../../src/engine.ts';
import { readSettings } from '../../src/settings.ts';
import { Agenda } from '../../src/testing/agenda.ts';
import { TestTime } from '../../src/testing/test-time.ts';
import { hiring } from '../a2a-client/hirer.ts';
import { sdkAgent, site, works } from '../a2a-client/sdk-agent.ts';
import { SECRET, token } from '../harness/server.ts';
import { anyText, spoilt } from './mutations.ts';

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
    RATE_LIMIT_SCOPES: 'none',
    A2A_HEALTH_CHECK_INTERVAL_SECONDS: '0',
    A2A_CALLBACK_BASE_URL: url,
  });
  const time = new TestTime(Date.now());
  const engine = await startEngine(served, settings, { time });
  const coordination = await openCoordination(settings);
  onTestFinished(() => engine.stop(0).then(coordination.close));
  host.use(engine.router);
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
    const init = { method, headers: { ...usual, ...headers }, body: JSON.stringify(body) };
    const response = await fetch(new URL(path, url), { ...init, signal: AbortSignal.timeout(HANG_MS) });
    const text = await response.text();
    expect(response.status, text).toBeLessThan(500);
    expect(text).not.toMatch(/"code":(-32603|"INTERNAL_ERROR")/);
    const isRefused = !response.ok || (!mayRecord && /"error":{"code":-/.test(text));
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
        ({ message }) => failures.push(`${JSON.stringify([request.path, request.body])}: ${message}`),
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

/** A `#` in a body becomes a new number each time, so that no request is taken for a repeat. */
function variantsOf(requests) {
  let count = 0;
  const numbered = (body) => body && JSON.parse(JSON.stringify(body).replaceAll('#', ++count));
  return fc.oneof(
    ...requests.map((request) => spoilt(request.body).map((body) => ({ ...request, body: numbered(body) }))),
  );
}

const rpc = (method, params) => ({ jsonrpc: '2.0', id: 1, method, params });
const schema = { type: 'object', properties: { a: { type: 'string', pattern: 'a+' } }, required: ['a'] };

test('REST withstands spoilt bodies', async () => {
  const { accept, withstand, resume, peer } = await openServer();
  const nodes = [
    { key: 'a', type: 'llm', config: { prompt: '{{ input.text }}', output_schema: schema } },
    { key: 'b', type: 'tool', config: { server_code: 'bank', tool_name: 'look', input: { id: 'x' } } },
  ];
  const definition = { entry_node: 'a', nodes, edges: [{ from: 'a', to: 'b', when: 'input.ok' }] };
  const messages = [{ role: 'user', content: 'Hello' }];
  const capability = {
    capability_code: 'c#',
    name: 'C',
    capability_type: 'custom',
    version: '1',
    input_schema: schema,
    config_json: '{}',
  };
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
    '/api/agents/stored/capabilities': capability,
    '/api/agents/stored/endpoints': { endpoint_code: 'e#', address: peer.url, auth_type: 'none', config: { a: 1 } },
    '/api/mcp/servers': {
      server_code: 's#',
      name: 'S',
      endpoint: peer.url,
      tools: { a: { read_only: true, scopes: ['s'] } },
    },
    '/api/users': {
      username: 'user#',
      email: 'a@example.com',
      password: 'long enough',
      roles: ['member'],
      scopes: ['s'],
    },
  };
  await withstand(variantsOf(Object.entries(bodies).map(([path, body]) => ({ path, body }))), 2 * RUNS);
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
  const session = (await accept({ path, body: greeting })).headers.get('mcp-session-id');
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
