import { readFileSync } from 'node:fs';
import { agent, app, remote } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { behindProxy } from '../contracts/faulty-proxy.ts';
import { delegate, echo, inTurns, openBank, pay } from '../delegating/office.ts';
import { lacks, scratchDatabase } from '../harness/databases.ts';
import { listener } from '../harness/listener.ts';
import { serve, token } from '../harness/server.ts';
import { gate } from '../worker/desk.ts';
import { captureLogs } from './logs.ts';

/** Each sample's value, by its name and labels. */
async function scrape({ api }) {
  const { text } = await api('GET', '/metrics');
  const samples = text.split('\n').filter((line) => /^\w/.test(line));
  return Object.fromEntries(
    samples.map((line) => [line.slice(0, line.lastIndexOf(' ')), Number(line.split(' ').at(-1))]),
  );
}

const statusesOf = ({ api }) =>
  Promise.all(['/ping', '/healthz', '/readyz'].map(async (path) => (await api('GET', path)).status));

test('the first scrape has all that came before it, under names that no caller chose', async () => {
  const { bank } = openBank({ breaker: { failures: 1 }, run: () => Promise.reject(new Error('Down.')) });
  const usage = { inputTokens: 7, outputTokens: 3 };
  const model = scriptedModel([
    { toolCalls: [pay(1), { name: 'CHOSEN', input: {} }], usage },
    { text: 'Sorry.', usage },
  ]);
  const down = await listener((_request, res) => res.writeHead(503).end());
  const agents = [
    agent({ name: 'teller', model, services: [bank] }),
    agent({ name: 'lead', model: inTurns([delegate('Go.', 'far')]), delegates: ['far'] }),
    remote({ name: 'far', url: down.url }),
  ];
  const server = await serve(app({ agents }), {
    env: { CIRCUIT_FAILURE_THRESHOLD: '1', CIRCUIT_OPEN_TIMEOUT_SECONDS: '600' },
  });
  await server.runtime.run('teller', 'Pay.');
  const ada = await token('ada');
  const post = (path, body = {}) => server.api('POST', path, { token: ada, body });
  await post('/api/agents', { agent_code: 'chosen', name: 'Stored' });
  await post('/api/agents/chosen/workflows', {
    version: 1,
    definition: { entry_node: 'chosen', nodes: [{ key: 'chosen', type: 'noop' }] },
  });
  await post('/api/agents/chosen/workflows/1/activate');
  await post('/api/agents/chosen/capabilities', {
    capability_code: 'work',
    name: 'Work',
    capability_type: 'workflow',
    version: '1',
  });
  await post('/api/agents/chosen/activate');
  await server.runtime.run('chosen', {}, { workflowVersion: 1, principal: { id: 'ada' } });
  for (const path of ['/api/runs/CHOSEN', '/a2a/agents/CHOSEN/tasks/CHOSEN', '/CHOSEN'])
    await server.api('GET', path, { token: ada });

  expect(await scrape(server)).toMatchObject({
    'refold_runs_ended_total{agent="teller",status="success"}': 1,
    'refold_runs_ended_total{agent="other",status="success"}': 1,
    'refold_step_duration_seconds_count{kind="model",name="refold/scripted",status="success"}': 2,
    'refold_step_duration_seconds_count{kind="tool",name="bank.pay",status="failed"}': 1,
    'refold_step_duration_seconds_count{kind="tool",name="other",status="refused"}': 1,
    'refold_model_tokens_total{model="refold/scripted",type="input"}': 14,
    'refold_model_tokens_total{model="refold/scripted",type="output"}': 6,
    'refold_tool_breakers{tool="bank.pay",state="open"}': 1,
    'refold_tool_breakers{tool="bank.pay",state="closed"}': 0,
    'refold_outbound_breakers{state="open"}': 0,
    'refold_http_request_duration_seconds_count{method="GET",route="/api/runs/:id",status="404"}': 1,
    refold_event_store_up: 1,
    refold_projector_stopped: 0,
  });
  await post('/api/runs', { agent_code: 'lead', input: { prompt: 'Go.' } });
  await expect
    .poll(() => scrape(server))
    .toMatchObject({ 'refold_outbound_breakers{state="open"}': 1, refold_projector_lag_seconds: 0 });

  const { text, headers } = await server.api('GET', '/metrics');
  expect(headers.get('content-type')).toMatch(/^text\/plain;.*version=0\.0\.4/);
  expect(text).not.toMatch(/chosen|127\.0\.0\.1/i);
  const listed = readFileSync('docs/observability.md', 'utf8').match(/(?<=^\| `)refold_\w+/gm);
  expect(text.match(/(?<=^# TYPE )\w+/gm).sort()).toEqual(listed.sort());
});

test('a full node shows its queue, and one that is stopping is alive but not ready', async () => {
  const held = gate();
  const slow = agent({ name: 'slow', model: scriptedModel(() => held.opened.then(() => 'Done.')) });
  const server = await serve(app({ agents: [slow] }), {
    env: { LIMIT_RUNS_PER_WORKER: '1', SERVER_SHUTDOWN_TIMEOUT_SECONDS: '60' },
  });
  const request = { token: await token('ada'), body: { agent_code: 'slow', input: { prompt: 'Go.' } } };
  for (let count = 0; count < 3; count++) await server.api('POST', '/api/runs', request);
  await expect.poll(() => scrape(server)).toMatchObject({ refold_runs_executing: 1, refold_queue_depth: 2 });
  expect(await statusesOf(server)).toEqual([200, 200, 200]);
  const stopping = server.runtime.stop();
  expect(await statusesOf(server)).toEqual([200, 200, 503]);
  held.open();
  await stopping;
});

test.skipIf(lacks('postgres'))(
  'a node is ready without its tables, which fall behind, and not without its event store',
  async () => {
    const [events, tables] = [
      await behindProxy(await scratchDatabase('postgres')),
      await behindProxy(await scratchDatabase('postgres')),
    ];
    const env = { EVENT_STORE_URL: events.url, READ_MODEL_URL: tables.url };
    const server = await serve(app({ agents: [echo('clerk')] }), { env });
    tables.refuse(true);
    tables.dropAll();
    await server.runtime.run('clerk', 'Hi.');
    await expect.poll(async () => (await scrape(server)).refold_projector_lag_seconds).toBeGreaterThan(0);
    await expect.poll(() => statusesOf(server)).toEqual([200, 200, 200]);

    events.swallowAnswers(true);
    expect(await statusesOf(server)).toEqual([200, 200, 503]);
    expect(await scrape(server)).toMatchObject({ refold_event_store_up: 0, refold_projector_lag_seconds: Number.NaN });
    events.swallowAnswers(false);
    events.dropAll();
    tables.refuse(false);
    await expect.poll(() => statusesOf(server)).toEqual([200, 200, 200]);
  },
);

test("every line about a run has the run's id and its request's trace id, and none of its content", async () => {
  const logs = captureLogs();
  const { bank } = openBank({ approval: () => Promise.reject(new Error('PRIVATE')) });
  const model = scriptedModel([{ toolCalls: [pay(1)] }]);
  const on = { runEnded: () => Promise.reject(new Error('Down.')) };
  const { api } = await serve(app({ agents: [agent({ name: 'teller', model, services: [bank] })], on }), {
    env: { LOG_LEVEL: 'debug' },
  });
  const body = { agent_code: 'teller', run_id: 'r', input: { prompt: 'PRIVATE' } };
  await api('POST', '/api/runs', { token: await token('ada'), body, headers: { 'x-trace-id': 'order-7' } });
  const traced = () => logs().filter(({ runId, traceId }) => runId || traceId);
  await expect
    .poll(() =>
      traced()
        .map(({ msg }) => msg)
        .join(),
    )
    .toMatch(/was created.*threw.*A run failed.*A hook failed/);
  expect(traced().filter(({ runId, traceId }) => runId !== 'r' || traceId !== 'order-7')).toMatchObject([
    { msg: 'A request ended.', traceId: 'order-7', route: '/api/runs', status: 202 },
  ]);
  expect(JSON.stringify(logs())).not.toContain('PRIVATE');
});
