// Made events.db.gz and log.jsonl.gz: npx jiti surface/stores/0.1/record.ts
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import Database from 'better-sqlite3';
import express from 'express';
import { shownStatus } from '../../../aggregates/run/state.ts';
import { findEval } from '../../../commands/evals.ts';
import { changePause } from '../../../commands/pause.ts';
import { createAccounts } from '../../../commands/users/accounts.ts';
import { createHasher } from '../../../src/accounts/hasher.ts';
import { exportLog } from '../../../src/backup/export-log.ts';
import { runtimeOn } from '../../../src/runtime.ts';
import { startAt, timeFrom } from '../../../test/surface/kept-engine.ts';
import { createApp, ENV, PAUSED } from './app.ts';

const beside = (name) => new URL(name, import.meta.url);
if (existsSync(beside('events.db.gz'))) throw new Error('This store is recorded. Add a new one beside it.');

const folder = mkdtempSync(join(tmpdir(), 'refold-record-'));
const env = { ...ENV, WORKER_LEASE_SECONDS: '2', EVENT_STORE_URL: `sqlite:${join(folder, 'events.db')}` };
const time = timeFrom(Date.parse('2025-06-01T09:00:00Z'));
const world = { isDown: true, effects: [] };
const ada = { id: 'ada' };

async function listen(handler) {
  const server = express().use(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

async function until(what, holds) {
  for (let tries = 0; !(await holds()); tries++) {
    if (tries > 1000) throw new Error(`Gave up waiting for ${what}.`);
    await sleep(20);
  }
}

let engine = await startAt(time, createApp(world), env);
let runtime = runtimeOn(engine);
const url = await listen((req, res, next) => engine.router(req, res, next));

async function api(method, path, body = {}, failure = undefined) {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(`${url}/api${path}`, { method, headers, body: JSON.stringify(body) });
  const answer = await response.text();
  if (!response.ok && response.status !== failure) throw new Error(`${method} ${path}: ${answer}`);
  return answer.startsWith('{') ? JSON.parse(answer).data : answer;
}
const post = (path, body, failure) => api('POST', path, body, failure);
const calls = (...pairs) => JSON.stringify(pairs.map(([name, input = {}]) => ({ name, input })));
const run = (runId, name, input, threadId) => runtime.run(name, input, { runId, threadId, principal: ada });
const begin = (run_id, agent_code, input, thread_id) => post('/runs', { run_id, agent_code, input, thread_id });
const reach = (id, status) =>
  until(`${id} to be ${status}`, async () => shownStatus(await engine.context.runs.load(id)) === status);
const holds = (stream, type) =>
  until(`${type} in ${stream}`, async () =>
    (await engine.log.read(stream, 0)).some(({ event }) => event.type === type),
  );
const approvalOf = ({ interrupts }) => [
  { interruptId: interrupts[0].id, status: 'resolved', payload: { approved: true } },
];
const approve = async (id) => runtime.resume(id, approvalOf(await runtime.get(id)));
const said = (content) => [{ id: 'm1', role: 'user', content }];
const delegate = (to, task) => ['delegate', { to, task }];

// A restart in the middle of a tool that may not be repeated.
await begin('unknown-outcome', 'teller', calls(['bank.wire']));
await until('the wire', async () =>
  (await engine.context.runs.load('unknown-outcome')).executing.some((path) => path.includes('call')),
);
await engine.stop(0);
engine = await startAt(time, createApp(world), env);
runtime = runtimeOn(engine);
const { context } = engine;

// Runs that have ended.
await run(
  'planned',
  'teller',
  calls(['plan', { steps: [{ task: 'Note it', status: 'done' }] }], ['bank.note']),
  'plans',
);
await post('/runs/planned/feedback', { rating: 'up', comment: 'Good.' });
await post('/runs/planned/fork');
await run('late', 'teller', calls(['bank.late']));
await holds('run-late', 'LateOutcomeRecorded');
for (const day of [1, 2, 3]) await run(`day-${day}`, 'diarist', `Day ${day}`, 'diary');
await holds('run-day-3', 'RunScored');
await run('fragile', 'fragile', {});
world.isDown = false;
await reach((await post('/runs/fragile/retry')).run_id, 'success');
world.isDown = true;
// More follows than fits in one append.
await run('wide', 'wide', { items: Array(170).fill(0) });
await runtime.publish('news', { text: 'Hello' }, { id: 'news-1' });

await post('/agents/teller/agui', { threadId: 'page', runId: 'asked', messages: said(calls(['bank.refund'])) });
for (const id of ['withdrawn', 'offered']) await begin(id, 'teller', 'Next', 'page');
await runtime.cancel('withdrawn');
const resume = approvalOf(await runtime.get('asked'));
await post('/agents/teller/agui', { threadId: 'page', runId: 'alias', messages: [], state: { tab: 2 }, resume });
await reach('offered', 'success');

const deferredBy = async (runId) =>
  (await engine.log.read(`run-${runId}`, 0)).find(({ event }) => event.type === 'CallDeferred').event.runId;
await run('deferred', 'teller', calls(['bank.grant']), 'grants');
await reach(await deferredBy('deferred'), 'waiting_input');
await approve(await deferredBy('deferred'));
await holds('thread-grants', 'OutcomeJoined');

const refund = delegate('clerk', calls(['bank.refund']));
await run('shared', 'teller', calls(refund, refund));
await approve('shared');
await run('called-off', 'teller', calls(refund));
await runtime.cancel('called-off');
await run('forgotten', 'teller', calls(delegate('clerk', 'Hello')), 'forgotten');
await until('the erasure', async () => (await runtime.erase('forgotten')).erased);

const round = await findEval(context, 'kept', false);
await round.begin();
await round.finish();

// Users.
const user = (username) => post('/users', { username, email: `${username}@example.com`, password: 'not a secret' });
const [kept, gone] = [await user('kept'), await user('gone')];
const changes = { username: 'renamed', email: 'new@example.com', password: 'nor is this', scopes: ['grants'] };
await api('PUT', `/users/${kept.id}`, changes);
await api('DELETE', `/users/${gone.id}`);
const { users } = createAccounts(context, createHasher());
await users.send(kept.id, {
  type: 'AbandonChange',
  revision: (await users.load(kept.id)).revision + 1,
  traceId: 'stalled',
});

// Stored agents and MCP servers. The one peer is both, and is left inactive as either.
let isPeerUp = true;
const peer = await listen(async (req, res) => {
  if (!isPeerUp) return res.sendStatus(503);
  if (req.path.endsWith('.json')) {
    const supportedInterfaces = [{ url: peer, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }];
    const skills = [{ id: 'forecast', name: 'Forecast', description: 'For a town.', tags: [] }];
    return res.json({ name: 'weather', description: 'Knows the weather.', version: '1', supportedInterfaces, skills });
  }
  if (req.method !== 'POST') return res.sendStatus(405);
  const { id, method, params } = JSON.parse(await text(req));
  if (id === undefined) return res.sendStatus(202);
  const serverInfo = { name: 'crm', version: '1' };
  const greeting = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo };
  const tools = [{ name: 'find', inputSchema: { type: 'object' } }];
  res.json({ jsonrpc: '2.0', id, result: method === 'initialize' ? greeting : { tools } });
});
const definition = (key) => ({ entry_node: key, nodes: [{ key, type: 'noop' }] });
await post('/agents', { agent_code: 'stored', name: 'Stored' });
await api('PUT', '/agents/stored', { name: 'Renamed' });
for (const version of [1, 2]) await post('/agents/stored/workflows', { version, definition: definition('draft') });
await api('PUT', '/agents/stored/workflows/1', { definition: definition('only') });
for (const step of ['1/activate', '2/activate', '2/deactivate']) await post(`/agents/stored/workflows/${step}`);
for (const capability_code of ['work', 'spare'])
  await post('/agents/stored/capabilities', {
    capability_code,
    name: 'Work',
    capability_type: 'workflow',
    version: '1',
  });
for (const step of ['capabilities/spare/deactivate', 'activate', 'deactivate']) await post(`/agents/stored/${step}`);
await post('/agents/from-card', { card_url: peer, agent_code: 'weather' });
await post('/mcp/servers', { server_code: 'crm', name: 'CRM', endpoint: `${peer}/old` });
await api('PUT', '/mcp/servers/crm', { name: 'Customers', endpoint: `${peer}/mcp` });
await post('/mcp/servers/crm/health-check');
isPeerUp = false;
for (const checked of ['/agents/weather/endpoints/card', '/mcp/servers/crm']) {
  await post(`${checked}/health-check`, {}, 502);
  await post(`${checked}/deactivate`);
}

// Runs that are paused.
await begin('approval', 'teller', calls(['bank.refund']), 'busy');
await begin('queued', 'teller', 'Next', 'busy');
await run('approval-by-another', 'teller', calls(['bank.grant']));
await run('deferring', 'teller', calls(['bank.grant']), 'pending-grant');
await reach(await deferredBy('deferring'), 'waiting_input');
await run('question', 'teller', calls(['request_input', { prompt: 'Which day?' }]));
await run('flow-question', 'review', {});
const tools = [{ name: 'pick', description: 'Picks a colour.', parameters: { type: 'object' } }];
await post('/agents/teller/agui', {
  threadId: 'colours',
  runId: 'front-end-tool',
  messages: said(calls(['pick'])),
  tools,
});
await begin('sleep', 'nap', 'Hello');
await begin('retry-delay', 'patient', 'Hello');
await begin('delegation', 'teller', calls(delegate('nap', 'Rest.')));
await begin('group', 'panel', 'Hello');
await run('delegated-approval', 'teller', calls(refund));
await begin('dead-worker', 'teller', calls(['bank.pay']));
for (const type of ['PauseAgent', 'UnpauseAgent', 'PauseAgent'])
  await changePause(context, { type, agentCode: 'resting', reason: 'A drill.' });
await sleep(500);
await begin('paused-agent', 'resting', 'Hello');
await run('half-erased', 'teller', calls(['bank.refund']), 'half-erased');
for (const [id, { status }] of Object.entries(PAUSED)) await reach(id, status);
await sleep(1000);

// The process dies in the middle of an erasure and of a registration, before either has deleted what it will.
context.store.eraseBefore = () => new Promise(() => {});
void runtime.erase('half-erased');
void user('half-made');
await holds('run-half-erased', 'RunErased');
await sleep(1000);

const copy = join(folder, 'copy.db');
new Database(join(folder, 'events.db')).prepare('VACUUM INTO ?').run(copy);
writeFileSync(beside('events.db.gz'), gzipSync(readFileSync(copy)));
writeFileSync(beside('log.jsonl.gz'), gzipSync(await text(exportLog(engine.log, () => {}))));
rmSync(folder, { recursive: true });
process.exit(0);
