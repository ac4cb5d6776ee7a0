import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import express from 'express';
import { agent, app, flow, mcpServer } from 'refold';
import { scriptedModel, testApp } from 'refold/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { approve, delegate, inTurns, openBank, pay } from '../delegating/office.ts';
import { listener } from '../harness/listener.ts';
import { scratchFolder } from '../harness/server.ts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const now = new Date('2031-05-01T00:30:00Z');

async function open(definition, options = {}) {
  const kit = await testApp(app(definition), { now, ...options, env: { LOG_LEVEL: 'silent', ...options.env } });
  onTestFinished(kit.stop);
  return kit;
}

const sinceStart = (kit) => kit.now().getTime() - now.getTime();

function teller(toolOptions = {}, more = {}) {
  const { bank, paid } = openBank(toolOptions);
  return { paid, agents: [agent({ name: 'teller', services: [bank], ...more })] };
}

const napping = (ms) => flow({ name: 'nap', steps: (f) => f.sleep('nap', { ms }) });

test('an approval runs out at its time, and not a millisecond before', async () => {
  const { agents, paid } = teller({ approvalTimeoutMs: 3 * DAY_MS });
  const kit = await open({ agents }, { model: inTurns([pay(500)]) });
  const { id } = await kit.run('teller', 'Pay.');
  await kit.advance(3 * DAY_MS - 1);
  expect((await kit.get(id)).status).toBe('waiting_input');
  await kit.advance(1);
  expect((await kit.get(id)).status).toBe('success');
  expect([paid, kit.calls]).toEqual([[], []]);
});

test('a stub replaces only the run of its tool, and the calls are listed', async () => {
  const { agents, paid } = teller({ scopes: ['pay'] });
  const stubs = { 'bank.pay': ({ amount }, { principal }) => `${principal.id} stubbed ${amount}` };
  const principal = { id: 'ada', scopes: ['pay'] };
  const kit = await open({ agents }, { model: inTurns([pay('x')], [pay(500)]), stubs, principal });
  const { id, interrupts } = await kit.run('teller', 'Pay.');
  expect(kit.calls).toEqual([]);
  await expect(kit.get(id, { principal: { id: 'bob' } })).rejects.toMatchObject({ code: 'RUN_NOT_FOUND' });
  await expect(kit.get(id, { principal: undefined })).rejects.toThrow('principal');
  expect(
    (
      await kit.resume(
        id,
        interrupts.map((each) => approve(each)),
      )
    ).output,
  ).toContain('ada stubbed 500');
  expect((await kit.run('teller', 'Pay.', { principal: { id: 'bob' } })).output).toContain('scope');
  expect([paid, kit.calls]).toEqual([[], [{ tool: 'bank.pay', input: { amount: 500 }, runId: id }]]);
});

test("a manager's approval is announced at once, and its running out joins the thread", async () => {
  const asked = [];
  const { agents, paid } = teller({ approverScope: 'boss', approvalTimeoutMs: 2 * DAY_MS });
  const on = { approvalRequested: () => sleep(20).then(() => asked.push(sinceStart(kit))) };
  const kit = await open({ agents, on }, { model: inTurns([pay(500)]), principal: { id: 'ada' } });
  await kit.run('teller', 'Pay.', { threadId: 't' });
  await kit.advance(0);
  expect(asked).toEqual([0]);
  await kit.advance(3 * DAY_MS);
  expect([paid, (await kit.messages('t')).at(-1).content]).toEqual([[], expect.stringContaining('in time')]);
});

test('a request to the router with no token acts as the principal', async () => {
  const kit = await open({ agents: teller().agents }, { model: inTurns(), principal: { id: 'ada' } });
  const server = express().use(kit.router).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const statusOf = async ({ id }) => (await fetch(`http://127.0.0.1:${server.address().port}/api/runs/${id}`)).status;
  expect(await statusOf(await kit.run('teller', 'Hi.'))).toBe(200);
  expect(await statusOf(await kit.run('teller', 'Hi.', { principal: { id: 'bob' } }))).toBe(404);
});

test('the tool of an MCP server can be stubbed', async () => {
  const server = await listener((_request, res) => res.writeHead(500).end());
  const files = mcpServer({ name: 'files', url: server.url });
  const graph = {
    entry_node: 'read',
    nodes: [{ key: 'read', type: 'tool', config: { server_code: 'files', tool_name: 'read', input: {}, plain: true } }],
  };
  const flows = [flow({ name: 'reader', services: [files], graph })];
  const kit = await open(
    { flows },
    { stubs: { 'files.read': () => ({ content: [], structured_content: { text: 'stubbed' } }) } },
  );
  expect(await kit.run('reader', {})).toMatchObject({
    status: 'success',
    output: { structured_content: { text: 'stubbed' } },
  });
});

test.each([
  [{ stubs: { 'bank.pya': () => 1 } }, 'Cannot stub bank.pya: the app has no such tool. Its tools are bank.pay.'],
  [{ stubs: { 'bank.pay': 1 } }, 'must be a function'],
  [{ stub: {} }, 'stub'],
  [{ principal: undefined }, 'principal'],
  [{ now: new Date('never') }, 'now'],
])('the options %j are refused', async (options, message) => {
  await expect(open({ agents: teller().agents }, { model: inTurns(), ...options })).rejects.toThrow(message);
});

test("the process's settings are not read, and no file is written", async () => {
  const folder = scratchFolder();
  const provider = await listener();
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('EVENT_STORE_URL', `sqlite:${folder}/a.db`);
  vi.stubEnv('MODEL_BASE_URL_REAL', provider.url).stubEnv('MODEL_NAME_DEFAULT_REAL', 'costly');
  const env = { READ_MODEL_URL: `sqlite:${folder}/b.db` };
  const kit = await open({ agents: teller().agents, offlineModel: inTurns([pay(5)]) }, { env });
  expect((await kit.run('teller', 'Pay.')).output).toContain('paid 5');
  expect([readdirSync(folder), provider.requests, kit.calls.length]).toEqual([[], [], 1]);
});

test('a run comes back once it waits for the clock, and its sleeps follow one another', async () => {
  const woke = [];
  const note = async () => {
    await sleep(30);
    return woke.push(sinceStart(kit));
  };
  const steps = (f) =>
    f.sleep('a', { ms: 5 }).step('one', { run: note }).sleep('b', { ms: DAY_MS }).step('two', { run: note });
  const kit = await open({ flows: [flow({ name: 'slow', steps })] });
  const { id, status } = await kit.run('slow', {});
  expect([status, woke]).toEqual(['waiting_external', []]);
  await Promise.all([kit.advance(HOUR_MS), kit.advance(3 * DAY_MS)]);
  expect([woke, sinceStart(kit)]).toEqual([[5, DAY_MS + 5], 3 * DAY_MS + HOUR_MS]);
  expect((await kit.get(id)).status).toBe('success');
});

test("a model's backoffs are skipped one by one", async () => {
  const asked = [];
  const chunk = { choices: [{ delta: { content: 'Back.' }, finish_reason: 'stop' }] };
  const { url } = await listener((_request, res) => {
    if (asked.push(sinceStart(kit)) < 4) return res.writeHead(503, { 'Retry-After': '20' }).end();
    res.writeHead(200, { 'Content-Type': 'text/event-stream' }).end(`data: ${JSON.stringify(chunk)}\n\n`);
  });
  const env = { MODEL_BASE_URL_MOCK: url, MODEL_NAME_DEFAULT_MOCK: 'm' };
  const kit = await open({ agents: teller().agents }, { env });
  const { id } = await kit.run('teller', 'Hello.');
  expect(asked).toEqual([0]);
  await kit.advance(HOUR_MS);
  expect([asked, (await kit.get(id)).output]).toEqual([[0, 20_000, 40_000, 60_000], 'Back.']);
});

test("a tool's retries wait for the clock, and its timeout does not run out on it", async () => {
  const tried = [];
  async function run(_input, { signal }) {
    await sleep(30, undefined, { signal });
    if (tried.push(sinceStart(kit)) < 3) throw new Error('Busy.');
    return 'paid';
  }
  const { agents } = teller({ idempotent: true, retry: { attempts: 3, delayMs: 10_000 }, timeoutMs: 60_000, run });
  const kit = await open({ agents }, { model: inTurns([pay(5)]), env: { RETENTION_DAYS: '30' } });
  const { id } = await kit.run('teller', 'Pay.');
  expect(tried).toEqual([0]);
  await kit.advance(3 * DAY_MS);
  expect([tried, (await kit.get(id)).output]).toEqual([[0, 10_000, 30_000], expect.stringContaining('paid')]);
});

test('a schedule misses no tick, and a failing hook is called again at each backoff', async () => {
  const [ticks, called] = [[], []];
  const steps = (f) => f.step('note', { run: () => ticks.push(kit.now().toISOString()) });
  async function runEnded() {
    await sleep(5);
    if (called.push(sinceStart(kit) - 5.5 * HOUR_MS) < 4) throw new Error('Down.');
  }
  const kit = await open({ flows: [flow({ name: 'report', on: { cron: '0 6 * * *' }, steps })], on: { runEnded } });
  await kit.advance(3 * DAY_MS);
  expect(ticks).toEqual([1, 2, 3].map((day) => `2031-05-0${day}T06:00:00.000Z`));
  expect(called).toEqual([0, 1000, 3000, 7000, DAY_MS, 2 * DAY_MS]);
});

test.each([
  [DAY_MS, /^(?!.*timeout).*Work/s],
  [9 * DAY_MS, /timeout/],
])('a delegation to a flow that sleeps for %i ms ends with the flow or at its deadline', async (ms, output) => {
  const boss = agent({ name: 'boss', delegates: ['nap'], model: inTurns([delegate('Work.', 'nap')]) });
  const kit = await open({ agents: [boss], flows: [napping(ms)] });
  const { id } = await kit.run('boss', 'Go.');
  await kit.advance(8 * DAY_MS);
  expect((await kit.get(id)).output).toMatch(output);
});

test('what is older than RETENTION_DAYS is erased', async () => {
  const kit = await open({ agents: teller().agents }, { model: scriptedModel(['Hi.']), env: { RETENTION_DAYS: '2' } });
  const { id } = await kit.run('teller', 'Hello.');
  await kit.advance(3 * DAY_MS);
  await expect(kit.get(id)).rejects.toMatchObject({ code: 'RUN_NOT_FOUND' });
});

test('the clock goes only forward, and only until the stop', async () => {
  const kit = await open({ flows: [napping(DAY_MS)] });
  for (const ms of [-1, Number.NaN, Infinity, '1d']) await expect(kit.advance(ms)).rejects.toThrow('milliseconds');
  await kit.stop();
  await expect(kit.advance(1)).rejects.toThrow('stopped');
  await expect(kit.run('nap', {})).rejects.toThrow('stopped');
});
