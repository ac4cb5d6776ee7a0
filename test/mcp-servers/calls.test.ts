import { agent, app, flow, mcpServer, service, tool } from 'refold';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { systemClock, systemTimers } from '../../src/adapters/system.ts';
import { site } from '../a2a-client/sdk-agent.ts';
import { open, serve } from '../harness/server.ts';
import { ask, listed, mockServer, obedientModel, text } from './mock-server.ts';

const clerkWith = (...services) => app({ agents: [agent({ name: 'clerk', model: obedientModel(), services })] });

async function clerkOn(mock, options = {}, env = {}) {
  const served = clerkWith(mcpServer({ name: 'bank', url: mock.url, ...options }));
  return { served, ...(await open(served, { env })) };
}

const PAY = [['bank_pay', { amount: 5 }]];
const approve = (runtime, { id, interrupts }, payload = {}) =>
  runtime.resume(id, [{ interruptId: interrupts[0].id, status: 'resolved', payload: { approved: true, ...payload } }]);

test('calls share a session, and each is sent once on a new one when the server forgets it', async () => {
  const mock = await mockServer();
  const { runtime } = await clerkOn(mock);
  await ask(runtime, PAY);
  await ask(runtime, PAY);
  expect(mock.handshakes).toBe(1);
  mock.sessions.clear();
  const { results } = await ask(runtime, [...PAY, ['bank_pay', { amount: 6 }]]);
  expect(results).toEqual(['pay done', 'pay done']);
  expect([mock.handshakes, mock.calls.length]).toEqual([2, 4]);
});

test('a model gets distinct, legal names, and each reaches its own tool', async () => {
  const names = ['b_c', 'x.y', 'x_y', 'x y', 'z'.repeat(100), `${'z'.repeat(99)}!`, 'own_tool', 'constructor'];
  const one = await mockServer({ tools: names.map((name) => listed(name)) });
  const other = await mockServer({ tools: [listed('c'), listed('x.y')] });
  const own = service({ name: 'a_own', tools: { tool: tool({ input: z.object({}), run: () => 'own done' }) } });
  const servers = [mcpServer({ name: 'a', url: one.url }), mcpServer({ name: 'a_b', url: other.url })];
  const { runtime } = await open(clerkWith(own, ...servers));
  const { tools } = await ask(runtime);
  expect(new Set(tools.filter((name) => /^[\w-]{1,64}$/.test(name))).size).toBe(11);
  expect(tools[0]).toBe('a_own_tool');
  const { results } = await ask(
    runtime,
    tools.map((name) => [name]),
  );
  expect(results).toEqual(['own', ...names, 'c', 'x.y'].map((name) => `${name} done`));
});

test('every page of tools is read though the cursor repeats, and an unusable tool hides no other', async () => {
  const broken = [null, { name: 'list', inputSchema: { type: 'array' } }, listed('odd', { a: { type: 'nonsense' } })];
  const page = (cursor) => ({
    tools: cursor ? [listed('two'), { name: 'bare' }] : [...broken, listed('one')],
    nextCursor: 'again',
  });
  const { runtime } = await clerkOn(await mockServer({ page }));
  expect((await ask(runtime)).tools).toEqual(['bank_one', 'bank_two', 'bank_bare']);
});

test('only allowed tools are offered, and wrong arguments, edits and missing scopes never reach the server', async () => {
  const mock = await mockServer();
  mock.tools.push(listed('close'), listed('audit'));
  const { runtime } = await clerkOn(mock, {
    tools: { pay: { approval: ({ amount }) => amount > 100 }, audit: { scopes: ['audit'] }, clsoe: {} },
  });
  const calls = [['bank_pay', { amount: 'x' }], ['bank_close'], ['bank_audit']];
  expect(await ask(runtime, calls, { principal: { id: 'ada' } })).toMatchObject({
    tools: ['bank_pay', 'bank_audit'],
    results: [
      { error: 'Invalid arguments. amount: must be number' },
      { code: 'unknown_tool' },
      { code: 'missing_scopes' },
    ],
  });
  const waiting = await ask(runtime, [['bank_pay', { amount: 500 }]]);
  await expect(approve(runtime, waiting, { input: { amount: 'less' } })).rejects.toThrow('amount: must be number');
  expect(mock.calls).toEqual([]);
  await approve(runtime, waiting, { input: { amount: 50 } });
  expect(mock.calls).toMatchObject([{ arguments: { amount: 50 } }]);
});

test('each failure has its code, and only one that may have taken effect is in doubt', async () => {
  const ways = {
    reports: () => ({ ...text('No funds for a-secret-of-the-bank.'), isError: true }),
    refuses: ({ send, res }) => void [send({ error: { code: -32000, message: 'Busy' } }), res.end()],
    forbids: ({ res }) => void res.writeHead(401).end(),
    babbles: () => ({ content: 'words' }),
    lies: () => ({ ...text('1'), structuredContent: { total: 'one' } }),
    crashes: ({ res }) => void res.writeHead(500).end(),
    drops: ({ res }) => void res.destroy(),
    stops: ({ send, res }) => void [send({ method: 'notifications/message' }), res.end()],
  };
  const outputSchema = { type: 'object', properties: { total: { type: 'number' } } };
  const tools = Object.keys(ways).map((name) => ({
    ...listed(name),
    outputSchema,
    annotations: { readOnlyHint: true },
  }));
  const mock = await mockServer({ tools, call: ({ name }, reply) => ways[name](reply) });
  const { runtime } = await clerkOn(mock, { headers: { Authorization: 'Bearer a-secret-of-the-bank' } });
  const { results } = await ask(
    runtime,
    tools.map(({ name }) => [`bank_${name}`]),
  );
  expect(results.map(({ code, error }) => [code, /unknown/.test(error)])).toEqual([
    ['MCP_TOOL_REPORTED_ERROR', false],
    ['MCP_TOOL_INVOCATION_FAILED', false],
    ['MCP_TRANSPORT_FAILED', false],
    ['MCP_PROTOCOL_FAILED', true],
    ['MCP_PROTOCOL_FAILED', true],
    ['MCP_TRANSPORT_FAILED', true],
    ['MCP_TRANSPORT_FAILED', true],
    ['MCP_TRANSPORT_FAILED', true],
  ]);
  expect(results[0].error).toBe('No funds for [hidden].');
  expect(mock.calls).toHaveLength(tools.length);
});

test('a lost call is sent again only if the user marked it safe, and then with the same key', async () => {
  const mock = await mockServer({
    call: (_params, { res }) => (mock.calls.length < 3 ? void res.destroy() : text('paid')),
  });
  const { runtime, env } = await clerkOn(mock);
  await ask(runtime, PAY, { threadId: 't' });
  expect((await ask(runtime, PAY, { threadId: 't' })).interrupts).toMatchObject([{ reason: 'tool_outcome_unknown' }]);
  expect(mock.calls).toHaveLength(1);
  await runtime.stop();
  const safe = await clerkOn(mock, { tools: { pay: { idempotent: true, retry: { attempts: 2, delayMs: 0 } } } }, env);
  expect((await ask(safe.runtime, PAY)).results).toEqual(['paid']);
  expect(mock.calls[2]._meta['refold/idempotencyKey']).toBe(mock.calls[1]._meta['refold/idempotencyKey']);
});

test('a server that is down stops no start and loses no waiting run its tool, and its tools come back with it', async () => {
  const mock = await mockServer();
  const first = await clerkOn(mock, { tools: { '*': { approval: true } } });
  const [early, late] = [await ask(first.runtime, PAY), await ask(first.runtime, PAY)];
  await first.runtime.stop();
  mock.isDown = true;
  const { runtime } = await open(first.served, { env: first.env });
  expect((await ask(runtime)).tools).toEqual([]);
  expect(JSON.parse((await approve(runtime, early)).output).results).toEqual([
    { code: 'MCP_TRANSPORT_FAILED', error: 'MCP server bank answered 503.' },
  ]);
  mock.tools.push(listed('new'));
  mock.isDown = false;
  await expect.poll(async () => (await ask(runtime)).tools, { timeout: 10_000 }).toEqual(['bank_pay', 'bank_new']);
  expect(JSON.parse((await approve(runtime, late)).output)).toEqual({ tools: ['bank_pay'], results: ['pay done'] });
});

test('a server that never answers, and a command that does not exist, fail only their own steps', async () => {
  const mock = await mockServer();
  mock.server.removeAllListeners('request');
  const ghost = mcpServer({ name: 'ghost', command: './no-such-program' });
  const haunt = flow({
    name: 'haunt',
    steps: (start) => start.tool('boo', { service: ghost, tool: 'boo', input: {} }),
  });
  const served = { ...clerkWith(mcpServer({ name: 'bank', url: mock.url })), flows: [haunt] };
  const { runtime } = await open(served, { env: { LIMIT_MCP_START_MS: '20' } });
  expect((await ask(runtime)).status).toBe('success');
  expect((await runtime.run('haunt', {})).error).toMatchObject({
    code: 'MCP_TRANSPORT_FAILED',
    message: expect.stringContaining('could not be started (ENOENT)'),
  });
});

test('new runs follow a server that says that its tools have changed', async () => {
  const mock = await mockServer({
    call(_params, { send }) {
      mock.tools = [listed('other')];
      send({ method: 'notifications/tools/list_changed' });
      return text('changed');
    },
  });
  const { runtime } = await clerkOn(mock);
  await ask(runtime, PAY);
  await expect.poll(async () => (await ask(runtime)).tools, { timeout: 10_000 }).toEqual(['bank_other']);
});

test('progress extends the timeout up to its ceiling, and the call is then cancelled', async () => {
  const MINUTE_MS = 60_000;
  const timeoutMs = 100 * MINUTE_MS;
  const mock = await mockServer({
    call({ _meta: { progressToken } }, { send }) {
      mock.report = () => send({ method: 'notifications/progress', params: { progressToken, progress: 1 } });
    },
  });
  const { runtime } = await clerkOn(mock, { tools: { pay: { timeoutMs } } }, { WORKER_LEASE_SECONDS: '86400' });
  // Time stands still until the test moves it, and the call's timer is kept for the test to fire.
  const [startMs, { after }, timers] = [Math.ceil(systemClock.monotonicMs()), systemTimers, new Set()];
  let elapsedMs = 0;
  vi.spyOn(systemClock, 'monotonicMs').mockImplementation(() => startMs + elapsedMs);
  vi.spyOn(systemTimers, 'after').mockImplementation((delayMs, fire) => {
    if (delayMs < timeoutMs / 2 || delayMs > timeoutMs) return after(delayMs, fire);
    const timer = { atMinute: (elapsedMs + delayMs) / MINUTE_MS, fire };
    timers.add(timer);
    return () => timers.delete(timer);
  });
  onTestFinished(() => vi.restoreAllMocks());

  const asked = ask(runtime, PAY);
  await expect.poll(() => mock.report).toBeDefined();
  for (const [minute, atMinute] of [
    [90, 190],
    [850, 950],
    [940, 1000],
  ]) {
    elapsedMs = minute * MINUTE_MS;
    mock.report();
    await expect.poll(() => [...timers]).toMatchObject([{ atMinute }]);
  }
  [...timers][0].fire();
  expect((await asked).results).toEqual([
    { code: 'timeout', error: expect.stringContaining(`within ${10 * timeoutMs} ms`) },
  ]);
  await expect.poll(() => mock.requests.some(({ body }) => body.includes('notifications/cancelled'))).toBe(true);
});

test("a flow's steps pass the guards, and read a server's structured result", async () => {
  const mock = await mockServer({
    tools: [listed('quote'), listed('pay', { amount: { type: 'number' } })],
    call: ({ name }) => ({ ...text(name), structuredContent: { total: 7 } }),
  });
  const bank = mcpServer({ name: 'bank', url: mock.url, tools: { quote: {}, pay: { approval: true } } });
  const buy = flow({
    name: 'buy',
    steps: (start) =>
      start
        .tool('quote', { service: bank, tool: 'quote', input: {} })
        .step('order', ({ structured_content }) => ({ amount: structured_content.total }))
        .tool('pay', { service: bank, tool: 'pay' }),
  });
  const { runtime } = await open(app({ flows: [buy] }));
  const waiting = await runtime.run('buy', {});
  expect([waiting.status, mock.calls.length]).toEqual(['waiting_input', 1]);
  expect((await approve(runtime, waiting)).output).toEqual({ ...text('pay'), structured_content: { total: 7 } });
  expect(mock.calls[1].arguments).toEqual({ amount: 7 });
});

test('the older transport is used for a URL that ends in /sse', async () => {
  const pay = tool({ input: z.object({ amount: z.number() }), run: ({ amount }) => ({ paid: amount }) });
  const { url, token } = await serve(app({ services: [service({ name: 'own', tools: { pay } })] }));
  const headers = { Authorization: `Bearer ${await token('ada')}` };
  const { runtime } = await clerkOn({ url: `${url}/mcp/sse` }, { headers });
  expect((await ask(runtime, [['bank_own_pay', { amount: 5 }]])).results).toEqual([{ paid: 5 }]);
});

test('a call that the older transport turns away is not in doubt', async () => {
  const pay = tool({ input: z.object({ amount: z.number() }), run: () => 'paid' });
  const { runtime: bank, token } = await serve(app({ services: [service({ name: 'own', tools: { pay } })] }));
  const { app: proxy, url } = await site();
  let isRevoked = false;
  proxy.use((_req, res, next) => (isRevoked ? res.sendStatus(401) : next()), bank.router);
  const headers = { Authorization: `Bearer ${await token('ada')}` };
  const { runtime } = await clerkOn({ url: `${url}/mcp/sse` }, { headers });
  isRevoked = true;
  expect((await ask(runtime, [['bank_own_pay', { amount: 5 }]])).results).toEqual([
    { code: 'MCP_TRANSPORT_FAILED', error: 'MCP server bank answered 401. Check its credential.' },
  ]);
});

test("a server's own question is refused at once, and a call that needs a visit to a page is not tried again", async () => {
  const elicitations = [{ mode: 'url', elicitationId: 'e', url: 'https://bank.example/link', message: 'Sign in.' }];
  const replies = () => mock.requests.map(({ body }) => JSON.parse(body || '{}')).filter(({ id }) => id === 'form');
  const mock = await mockServer({
    async call(_params, { send, res }) {
      const requestedSchema = { type: 'object', properties: {} };
      send({ id: 'form', method: 'elicitation/create', params: { message: 'Sure?', requestedSchema } });
      await expect.poll(replies).toHaveLength(1);
      send({ error: { code: -32042, message: 'More is needed.', data: { elicitations } } });
      res.end();
    },
  });
  const { runtime } = await clerkOn(mock, { tools: { pay: { idempotent: true, retry: { attempts: 2, delayMs: 1 } } } });
  expect((await ask(runtime, PAY)).results).toEqual([
    { code: 'MCP_TOOL_INVOCATION_FAILED', error: expect.stringContaining('visit a page') },
  ]);
  expect([mock.calls.length, replies()]).toMatchObject([1, [{ error: { code: -32601 } }]]);
});

test('a model sees a part of a huge result and is told so, and the thread goes on', async () => {
  const mock = await mockServer({ call: ({ arguments: { amount } }) => text('x'.repeat(amount)) });
  const { runtime } = await clerkOn(
    mock,
    { tools: { pay: { readOnly: true } } },
    { LIMIT_TOOL_RESULT_BYTES: '500000' },
  );
  const sizes = async (amount) => (await ask(runtime, [['bank_pay', { amount }]], { threadId: 't' })).results[0];
  expect(await sizes(200_000)).toMatch(/^x{65536}\n\[Cut: /);
  expect((await sizes(600_000)).error).toContain('LIMIT_TOOL_RESULT_BYTES');
  expect(await sizes(2)).toBe('xx');
});

test('a server that keeps failing is left alone, and a call that was held back is not in doubt', async () => {
  const mock = await mockServer({ call: (_params, { res }) => void res.writeHead(500).end() });
  const { runtime } = await clerkOn(mock, {}, { CIRCUIT_FAILURE_THRESHOLD: '2', CIRCUIT_OPEN_TIMEOUT_SECONDS: '600' });
  const errors = [];
  while (errors.length < 3) errors.push((await ask(runtime, PAY)).results[0].error);
  expect(errors.map((error) => /unknown/.test(error))).toEqual([true, true, false]);
  expect([errors[2], mock.calls.length]).toEqual([expect.stringContaining('keeps failing'), 2]);
});
