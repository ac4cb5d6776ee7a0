import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { agent, app, flow, mcpServer, remote } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test, vi } from 'vitest';
import { traceContextFor, w3cTraceIdOf } from '../../aggregates/trace-context.ts';
import { readSettings } from '../../src/settings.ts';
import { approve, delegate, echo, inTurns, openBank, pay } from '../delegating/office.ts';
import { ISOLATED, open, serve, token } from '../harness/server.ts';
import { overHttp } from '../mcp/clients.ts';
import { mockServer } from '../mcp-servers/mock-server.ts';
import { collector } from './collector.ts';
import { captureLogs } from './logs.ts';

const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';
const CALLER = '00f067aa0ba902b7';
const traceparent = `00-${TRACE}-${CALLER}-01`;
const ADA = { principal: { id: 'ada' } };

const teller = (bank, ...turns) => agent({ name: 'teller', model: inTurns(...turns), services: [bank] });

test('one trace crosses A2A and MCP to a second server, through a wait and a move to another node', async () => {
  const received = await collector();
  const { bank } = openBank();
  const far = await serve(app({ agents: [echo('clerk')], services: [bank] }), {
    env: received.env({ OTEL_SERVICE_NAME: 'far' }),
  });
  const secret = await token('near');
  const tools = mcpServer({
    name: 'far',
    url: `${far.url}/mcp`,
    credential: 'far',
    tools: { bank_pay: { approval: true } },
  });
  const model = inTurns(
    [delegate('Look.', 'local')],
    [{ name: 'far.bank_pay', input: { amount: 5 } }],
    [delegate('File.', 'clerk')],
  );
  const near = app({
    agents: [
      agent({ name: 'lead', model, services: [tools], delegates: ['local', 'clerk'] }),
      echo('local'),
      remote({ name: 'clerk', url: `${far.url}/a2a/agents/clerk`, credential: 'far', auth: 'bearer' }),
    ],
  });
  const first = await serve(near, {
    env: received.env({ A2A_AUTH_CREDENTIALS_JSON: JSON.stringify({ far: secret }) }),
  });
  const body = { agent_code: 'lead', run_id: 'r', input: { prompt: 'Go.' } };
  const started = await first.api('POST', '/api/runs', { token: await token('ada'), body, headers: { traceparent } });
  expect(started.body.trace_id).toBe(TRACE);
  await expect.poll(() => first.runtime.get('r')).toMatchObject({ status: 'waiting_input' });
  const { interrupts } = await first.runtime.get('r');
  await first.runtime.stop();

  const second = await open(near, { env: { ...first.env, OTEL_SERVICE_NAME: 'second' } });
  expect(await second.runtime.resume('r', [approve(interrupts[0])], ADA)).toMatchObject({ output: 'clerk: File.' });
  await Promise.all([second.runtime.stop(), far.runtime.stop()]);

  const lead = `${CALLER} > second: invoke_agent lead`;
  const paying = `${lead} > second: execute_tool far.bank_pay`;
  expect(received.lines()).toEqual(
    [
      lead,
      `${lead} > chat scripted`,
      `${lead} > invoke_agent local`,
      `${lead} > invoke_agent local > invoke_agent local`,
      `${lead} > invoke_agent local > invoke_agent local > chat scripted`,
      `${lead} > chat scripted`,
      `${lead} > second: wait tool_call`,
      paying,
      `${paying} > far: tools/call bank.pay`,
      `${paying} > far: tools/call bank.pay > far: execute_tool bank.pay`,
      `${lead} > second: chat scripted`,
      `${lead} > second: invoke_agent clerk`,
      `${lead} > second: invoke_agent clerk > far: invoke_agent clerk`,
      `${lead} > second: invoke_agent clerk > far: invoke_agent clerk > far: chat scripted`,
      `${lead} > second: chat scripted`,
    ].sort(),
  );
  expect(new Set(received.spans.flatMap((span) => [span.traceId, span.attributes['refold.trace_id']]))).toEqual(
    new Set([TRACE]),
  );
  expect(new Set(received.spans.map(({ spanId }) => spanId)).size).toBe(received.spans.length);
  const [whole, wait] = ['invoke_agent lead', 'wait tool_call'].map(received.named);
  expect([whole.start < wait.start, wait.start < wait.end, wait.end < whole.end]).toEqual([true, true, true]);
});

async function tracedFailure(env) {
  const received = await collector();
  const key = 'the-key-of-the-collector';
  const { bank } = openBank({
    run: () => {
      throw new Error(`WORD-thrown ${key}`);
    },
  });
  const calls = [
    { name: 'bank.pay', input: { amount: 1, note: 'WORD-argument' } },
    { name: 'WORD-invented', input: {} },
  ];
  const model = scriptedModel(({ toolResults }) => {
    if (toolResults.length > 0) throw new Error('WORD-provider');
    return { text: 'WORD-answer', toolCalls: calls, usage: { inputTokens: 7, outputTokens: 3 } };
  });
  const talker = agent({ name: 'teller', instructions: 'WORD-instructions', model, services: [bank] });
  const { runtime } = await open(app({ agents: [talker] }), {
    env: received.env({ OTEL_EXPORTER_OTLP_HEADERS: `Authorization=Bearer%20${key}`, ...env }),
  });
  const run = await runtime.run('teller', `WORD-question ${key}`, { threadId: 't' });
  await runtime.stop();
  const text = received.requests.map((request) => request.text).join();
  expect(received.requests[0]).toMatchObject({ path: '/v1/traces', headers: { authorization: `Bearer ${key}` } });
  expect(text).not.toContain(key);
  return {
    ...received,
    run,
    words: [...new Set(text.match(/WORD-(thrown|invented|provider|answer|instructions|question|argument)/g))].sort(),
  };
}

test('spans follow the GenAI conventions, and hold nothing that anyone wrote', async () => {
  const { named, run, words } = await tracedFailure({});
  expect(words).toEqual([]);
  expect(named('invoke_agent teller')).toMatchObject({
    status: { code: 2 },
    attributes: {
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.agent.name': 'teller',
      'gen_ai.conversation.id': 't',
      'refold.run_id': run.id,
      'error.type': 'model_error',
    },
  });
  expect(named('chat scripted').attributes).toMatchObject({
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': 'refold',
    'gen_ai.request.model': 'scripted',
    'gen_ai.usage.input_tokens': 7,
    'gen_ai.usage.output_tokens': 3,
  });
  expect(named('execute_tool bank.pay').attributes).toMatchObject({
    'gen_ai.tool.name': 'bank.pay',
    'error.type': 'tool_error',
  });
  expect(named('execute_tool').attributes).toMatchObject({ 'refold.status': 'refused', 'error.type': 'unknown_tool' });
});

test('one setting adds the content, without the secrets', async () => {
  const { named, words } = await tracedFailure({ OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true' });
  expect(words.join().replaceAll('WORD-', '')).toBe('answer,argument,invented,provider,question,thrown');
  expect(named('execute_tool bank.pay')).toMatchObject({
    status: { message: 'WORD-thrown [hidden]' },
    attributes: { 'gen_ai.tool.call.arguments': '{"amount":1}' },
  });
});

test("a flow's steps nest, each attempt has a span, and a deferred call stays under its step", async () => {
  const received = await collector();
  let tries = 0;
  const flaky = openBank({
    idempotent: true,
    run: () => (++tries === 1 ? Promise.reject(new Error('Busy.')) : 'paid'),
  }).bank;
  const config = { server_code: 'bank', tool_name: 'pay', input: { amount: 1 }, retry: { attempts: 2, delay_ms: 1 } };
  const nodes = [{ key: 'pay', type: 'tool', config }];
  const paying = flow({ name: 'paying', graph: { entry_node: 'pay', nodes, edges: [] } });
  const one = await open(app({ flows: [paying], services: [flaky] }), { env: received.env() });
  expect(await one.runtime.run('paying', {})).toMatchObject({ status: 'success' });
  const { bank } = openBank({ approverScope: 'pay:approve' });
  const other = await serve(app({ agents: [teller(bank, [pay(500)])] }), { env: received.env() });
  await other.runtime.run('teller', 'Pay.', { threadId: 't', ...ADA });
  const boss = await token('boss', { scopes: ['pay:approve'] });
  const approvals = async () => (await other.api('GET', '/api/approvals', { token: boss })).body.data;
  await expect.poll(approvals).toHaveLength(1);
  const [{ run_id, interrupt_id }] = await approvals();
  await other.runtime.resume(run_id, [approve({ id: interrupt_id })], {
    principal: { id: 'boss', scopes: ['pay:approve'] },
  });
  await Promise.all([one.runtime.stop(), other.runtime.stop()]);

  const deferred = 'invoke_agent teller > execute_tool bank.pay > deferred_call';
  expect(received.lines().filter((line) => !/chat|wait retry/.test(line))).toEqual([
    'invoke_agent teller',
    'invoke_agent teller > execute_tool bank.pay',
    deferred,
    `${deferred} > execute_tool bank.pay`,
    `${deferred} > wait tool_call`,
    'invoke_workflow paying',
    'invoke_workflow paying > execute_tool bank.pay',
    'invoke_workflow paying > execute_tool bank.pay',
  ]);
});

test("MCP's _meta names the parent, and with tracing off it is passed on as it came", async () => {
  const outside = await mockServer();
  const tools = mcpServer({ name: 'outside', url: outside.url });
  const { url } = await serve(app({ agents: [teller(tools, [{ name: 'outside.pay', input: {} }])] }));
  const { client } = await overHttp(url, await token('ada'));
  await client.callTool({ name: 'teller', arguments: { message: 'Pay.' }, _meta: { traceparent } });
  await client.callTool({ name: 'teller', arguments: { message: 'Pay.' }, _meta: { traceparent: { not: 'one' } } });
  expect(outside.calls.map(({ _meta }) => _meta.traceparent)).toEqual([traceparent, undefined]);
  expect(outside.requests.filter(({ headers }) => headers.traceparent === traceparent)).toHaveLength(1);
});

test('a trace that is not sampled has no span on any hop, and a repeat under another parent is still a repeat', async () => {
  const received = await collector();
  const lead = agent({ name: 'lead', model: inTurns([delegate('Look.', 'local')]), delegates: ['local'] });
  const sampler = { OTEL_TRACES_SAMPLER: 'parentbased_traceidratio', OTEL_TRACES_SAMPLER_ARG: '0.5' };
  const { api, runtime } = await serve(app({ agents: [lead, echo('local')] }), { env: received.env(sampler) });
  const post = async (key, headers) =>
    api('POST', '/api/runs', {
      token: await token('ada'),
      body: { agent_code: 'lead', input: { prompt: 'Go.' } },
      headers: { 'idempotency-key': key, ...headers },
    });
  const [low, high] = ['1'.repeat(24), 'e'.repeat(24)];
  const sent = [{ traceparent: traceparent.replace(/01$/, '00') }, { 'x-trace-id': low }, { 'x-trace-id': high }];
  for (const [key, headers] of sent.entries()) {
    const { body } = await post(`key-${key}`, headers);
    await expect.poll(() => runtime.get(body.data.run_id)).toMatchObject({ status: 'success' });
  }
  expect((await post('key-0', { traceparent })).status).toBe(200);
  await runtime.stop();
  expect(received.spans.map(({ traceId }) => traceId)).toEqual(Array(6).fill(`00000000${low}`));
});

test('a collector that never answers holds up no run, and no stop', async () => {
  const logs = captureLogs();
  vi.stubEnv('OTEL_BSP_MAX_EXPORT_BATCH_SIZE', '1');
  vi.stubEnv('OTEL_EXPORTER_OTLP_TIMEOUT', '600000');
  vi.stubEnv('OTEL_BSP_EXPORT_TIMEOUT', '600000');
  const received = await collector({ hangs: true });
  const { runtime } = await open(app({ agents: [echo('clerk')] }), {
    env: received.env({ LOG_LEVEL: 'warn' }),
  }).finally(() => vi.unstubAllEnvs());
  await runtime.run('clerk', 'One.');
  await expect.poll(() => received.requests).toHaveLength(1);
  expect(await runtime.run('clerk', 'Two.')).toMatchObject({ output: 'clerk: Two.' });
  await runtime.stop();
  await expect
    .poll(() => logs().map(({ msg }) => msg))
    .toContain('The OTLP collector did not take the last spans in time.');
});

test('a process that exports nothing and is never scraped loads neither library', async () => {
  const program = `
    import { createRequire } from 'node:module';
    import { agent, app, start } from 'refold';
    import { scriptedModel } from 'refold/testing';
    const runtime = await start(app({ agents: [agent({ name: 'a', model: scriptedModel(['Hi.']) })] }), { expose: ['metrics'] });
    await runtime.run('a', 'Hello');
    await runtime.stop();
    const files = Object.keys(createRequire(process.cwd() + '/').cache).join();
    console.log(['pino', 'opentelemetry', 'prom-client'].filter((name) => files.includes(name)).join());`;
  const env = { ...process.env, ...ISOLATED, EVENT_STORE_URL: 'sqlite::memory:' };
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], { env });
  expect(stdout).toBe('pino\n');
});

test.each([
  [{ traceparent }, { traceId: TRACE, traceparent }, TRACE],
  [{ traceId: 'order-7', traceparent }, { traceId: 'order-7', traceparent }, TRACE],
  [{ traceparent: `01-${TRACE}-${CALLER}-03-more` }, { traceId: TRACE, traceparent }, TRACE],
  [{ traceId: 'order-7' }, { traceId: 'order-7' }, expect.stringMatching(/^[\da-f]{32}$/)],
  ...[
    `${traceparent}-more`,
    traceparent.toUpperCase(),
    `ff${traceparent.slice(2)}`,
    traceparent.replace(TRACE, '0'.repeat(32)),
    traceparent.replace(CALLER, '0'.repeat(16)),
    7,
  ].map((bad) => [
    { traceId: 'no spaces', traceparent: bad },
    { traceId: 'a'.repeat(24) },
    `00000000${'a'.repeat(24)}`,
  ]),
])('the trace of %j', (offered, expected, w3c) => {
  const trace = traceContextFor(offered, { hex: (length) => 'a'.repeat(length) });
  expect([trace, w3cTraceIdOf(trace)]).toEqual([expected, w3c]);
});

test('a bad setting is named, the manual has them all, and the standard switches turn tracing off', () => {
  const on = { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://127.0.0.1:4318/' };
  for (const [name, value] of [
    ['OTEL_EXPORTER_OTLP_ENDPOINT', 'collector:4318'],
    ['OTEL_EXPORTER_OTLP_PROTOCOL', 'grpc'],
    ['OTEL_EXPORTER_OTLP_HEADERS', 'no pair'],
    ['OTEL_TRACES_SAMPLER', 'sometimes'],
  ]) {
    expect(() => readSettings({ ...on, [name]: value })).toThrow(`${name} must`);
  }
  for (const off of [{ OTEL_SDK_DISABLED: 'TRUE' }, { OTEL_TRACES_EXPORTER: 'none' }]) {
    expect(readSettings({ ...on, ...off }).tracing).toBeUndefined();
  }
  const read = [];
  const { tracing } = readSettings(new Proxy(on, { get: (env, name) => read.push(name) && env[name] }));
  expect(tracing.url).toBe('http://127.0.0.1:4318/v1/traces');
  const manual = readFileSync('docs/settings.md', 'utf8');
  expect(read.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
