import { once } from 'node:events';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { agent, app, flow, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { rowsOf } from '../delegating/office.ts';
import { open, serve } from '../harness/server.ts';
import { bearer, connect, factsOf, overHttp, textOf } from './clients.ts';

const none = z.object({});

async function shop(env = {}) {
  const [effects, audited] = [[], []];
  const pay = (options) =>
    tool({
      input: z.object({ cents: z.int() }),
      output: z.object({ paid: z.int() }),
      approval: true,
      run({ cents }) {
        effects.push(cents);
        return { paid: cents };
      },
      ...options,
    });
  const tools = {
    echo: tool({
      description: 'Echo.',
      input: z.object({ messages: z.array(z.int()) }),
      examples: [{ messages: [1] }],
      readOnly: true,
      run: ({ messages }) => messages,
    }),
    pay: pay({}),
    wire: pay({ approverScope: 'boss' }),
    vault: tool({ input: none, scopes: ['vault'], rateLimit: { calls: 1, perMs: 3_600_000 }, run: () => 'open' }),
    purge: tool({ input: none, run: () => effects.push('purged') }),
    down: tool({ input: none, breaker: { failures: 2 }, run: () => Promise.reject(new Error('It is down.')) }),
    slow: tool({
      input: none,
      readOnly: true,
      async run(_input, { progress, signal }) {
        progress('half way');
        await once(signal, 'abort');
        effects.push('aborted');
        throw signal.reason;
      },
    }),
  };
  const services = [service({ name: 'shop', tools })];
  const model = scriptedModel(({ messages, userText, toolResults: [result] }) => {
    if (messages.at(-1).role === 'tool') return `Got ${result.text}`;
    if (userText === 'ask') return { toolCalls: [{ name: 'request_input', input: { prompt: 'Which?' } }] };
    if (userText === 'pay') return { toolCalls: [{ name: 'shop.pay', input: { cents: 7 } }] };
    if (userText === 'vault') return { toolCalls: [{ name: 'shop.vault', input: {} }] };
    return `Turn ${messages.filter(({ role }) => role === 'user').length}`;
  });
  const config = { interrupt_id: 'many', reason: 'count', message: 'How many?', response_schema: { type: 'integer' } };
  const graph = { entry_node: 'ask', nodes: [{ key: 'ask', type: 'interrupt', config }], edges: [] };
  const shopApp = app({
    services,
    agents: [agent({ name: 'clerk', model, services, requestInput: true }), agent({ name: 'boss', model })],
    flows: [flow({ name: 'count', input: z.object({ of: z.string() }), graph })],
    mcp: {
      hide: ['shop.purge'],
      scopes: { 'shop.vault': ['outside'], boss: ['boss'] },
      audit: (record) => audited.push(record),
    },
  });
  const server = await serve(shopApp, { env });
  const as = async (user, scopes = [], elicit = undefined) =>
    overHttp(server.url, await server.token(user, { scopes }), elicit);
  const approve = async (id) => {
    const [{ id: interruptId }] = (await server.runtime.get(id)).interrupts;
    return server.runtime.resume(id, [{ interruptId, status: 'resolved', payload: { approved: true } }]);
  };
  return { ...server, shopApp, as, approve, effects, audited };
}

test('a caller is shown what it may use, and every call, allowed or refused, is audited', async () => {
  const { as, api, token, env, audited, effects } = await shop();
  const ada = await as('ada', ['vault']);
  const bob = await as('bob', ['vault', 'outside', 'boss']);
  const names = ({ tools }) => tools.map(({ name }) => name);
  expect(names(ada).join(' ')).toBe('shop_echo shop_pay shop_wire shop_down shop_slow clerk count refold_result');
  expect(names(bob).filter((name) => !names(ada).includes(name))).toEqual(['shop_vault', 'boss']);
  expect(ada.tools.slice(0, 2)).toMatchObject([
    { description: 'Echo.\nExample: {"messages":[1]}', annotations: { readOnlyHint: true } },
    { outputSchema: { required: ['paid'] }, annotations: { destructiveHint: true } },
  ]);

  const calls = [
    [ada, 'shop_echo', { messages: [1, 2] }, 'shop.echo', null, /^\[1,2\]$/],
    [ada, 'shop_echo', { messages: ['x'] }, 'shop.echo', 'invalid_input', /messages\.0/],
    [ada, 'shop_vault', {}, 'shop.vault', 'missing_scopes', /scopes: outside\./],
    [bob, 'shop_vault', {}, 'shop.vault', null, /^open$/],
    [bob, 'shop_vault', {}, 'shop.vault', 'rate_limited', /Try again in 3\d{3} s/],
    [bob, 'shop_purge', {}, 'shop.purge', 'unknown_tool', /no tool named shop_purge/],
    [bob, 'refold:chat', {}, 'unknown', 'unknown_tool', /no tool named/],
    [ada, 'boss', { message: 'Hi' }, 'boss', 'missing_scopes', /scopes: boss/],
    [ada, 'count', { input: { of: 1 } }, 'count', 'invalid_input', /input\.of/],
    [ada, 'clerk', { message: ' ' }, 'clerk', 'invalid_input', /message: is empty/],
    [ada, 'clerk', { message: 'Hi', thread_id: null }, 'clerk', null, /^Turn 1$/],
  ];
  const expected = [];
  for (const [who, name, input, audit, reason, text] of calls) {
    const result = await who.call(name, input);
    expect([textOf(result), result.isError ?? false]).toEqual([expect.stringMatching(text), reason !== null]);
    expected.push([factsOf(result).run_id, who === ada ? 'ada' : 'bob', audit, reason]);
  }
  expect(effects).toEqual([]);
  expect(audited.map(({ runId, caller, tool, error }) => [runId, caller.id, tool, error?.code ?? null])).toEqual(
    expected,
  );
  expect(audited[2]).toMatchObject({ allowed: false, requiredScopes: ['vault', 'outside'] });

  // A list waits for the tables.
  expect((await api('GET', '/api/runs?agent_code=refold:mcp', { token: await token('ada') })).status).toBe(200);
  const rows = rowsOf(env, 'select run_id, user_id, tool, denied_reason from tool_audit').map(Object.values);
  expect(rows.sort()).toEqual(expected.sort());
});

test('a pending tool and a pending agent have the same status in the audit', async () => {
  const { as, api, token, env } = await shop();
  const ada = await as('ada');
  await ada.call('shop_pay', { cents: 5 });
  await ada.call('clerk', { message: 'pay' });
  await api('GET', '/api/runs', { token: await token('ada') });
  const rows = rowsOf(env, 'select distinct tool, status from tool_audit order by tool').map(Object.values);
  expect(rows).toEqual([
    ['clerk', 'waiting'],
    ['shop.pay', 'waiting'],
  ]);
});

test("a tool's rate limit and breaker hold for agents too, and a caller without its scopes uses up nothing", async () => {
  const { as } = await shop();
  const [ada, bob] = [await as('ada'), await as('bob', ['*'])];
  const ask = async (who) => textOf(await who.call('clerk', { message: 'vault' }));
  expect([await ask(ada), await ask(bob), await ask(bob)]).toEqual(
    [/Missing scopes/, /^Got .?open/, /rate limit.*Try again in/].map((text) => expect.stringMatching(text)),
  );
  const down = async () => factsOf(await ada.call('shop_down')).error_code;
  expect([await down(), await down(), await down()]).toEqual(['tool_error', 'tool_error', 'circuit_open']);
});

test('a pending call runs once when it is approved, and only its caller can fetch the result', async () => {
  const { as, approve, effects, audited } = await shop();
  const ada = await as('ada');
  const pending = await ada.call('shop_pay', { cents: 5 });
  const { run_id } = factsOf(pending);
  expect(textOf(pending)).toMatch(new RegExp(`Approval is pending.*refold_result.*${run_id}`, 's'));
  expect(await ada.call('refold_result', { run_id })).toEqual(pending);
  expect([effects, audited]).toEqual([[], []]);
  await approve(run_id);
  for (const _ of [1, 2]) expect((await ada.call('refold_result', { run_id })).structuredContent).toEqual({ paid: 5 });
  expect([effects, audited]).toMatchObject([[5], [{ tool: 'shop.pay', allowed: true, status: 'success' }]]);
  expect(textOf(await (await as('bob')).call('refold_result', { run_id }))).toMatch(/no call of yours/);
});

test("a client that can ask its user does, except for another's approval, and only a yes runs the tool", async () => {
  const { as, effects } = await shop();
  const asked = [];
  const replies = [
    { action: 'accept', content: { approved: true } },
    { action: 'accept', content: { approved: false } },
    { action: 'accept' },
    { action: 'decline' },
    { action: 'cancel' },
    { action: 'accept', content: { answer: 3 } },
  ];
  const ada = await as('ada', ['boss'], ({ message }) => replies[asked.push(message) - 1]);
  const ends = [];
  for (const cents of [1, 2, 3, 4, 5]) ends.push(factsOf(await ada.call('shop_pay', { cents })));
  expect(ends.map(({ error_code, status }) => error_code ?? status).join(' ')).toBe(
    'success approval_denied approval_denied approval_denied waiting_input',
  );
  expect(textOf(await ada.call('shop_wire', { cents: 6 }))).toMatch(/holder of the scope boss is pending/);
  expect((await ada.call('count', { input: { of: 'pears' } })).structuredContent.output).toBe(3);
  expect([effects, asked[0], asked.at(-1)]).toEqual([[1], 'Allow shop.pay?\nshop.pay {"cents":1}', 'How many?']);
});

test("a thread goes on, and a message answers an agent's question but never an approval", async () => {
  const { as, approve, effects } = await shop();
  const ada = await as('ada');
  const { thread_id } = (await ada.call('clerk', { message: 'Hi' })).structuredContent;
  const say = (message, who = ada) => who.call('clerk', { message, thread_id });
  expect(textOf(await say('Again'))).toBe('Turn 2');
  expect((await say('Mine', await as('bob'))).isError).toBe(true);
  expect(textOf(await say('ask'))).toMatch(/It asks: Which\?/);
  expect(textOf(await say('The red one'))).toMatch(/^Got .*The red one/);
  const { run_id } = factsOf(await say('pay'));
  expect([factsOf(await say('{"approved":true}')).error_code, effects]).toEqual(['thread_unavailable', []]);
  await approve(run_id);
  expect(textOf(await ada.call('refold_result', { run_id }))).toBe('Got {"paid":7}');
});

test.each(['/mcp', '/mcp/sse'])('at %s progress arrives, and a cancel stops the run', async (path) => {
  const { as, url, token, effects, audited } = await shop();
  const legacy = async () => connect(new SSEClientTransport(new URL(url + path), bearer(await token('ada'))));
  const ada = await (path === '/mcp' ? as('ada') : legacy());
  const [news, stop] = [[], new AbortController()];
  const onprogress = ({ message }) => news.push(message) === 2 && stop.abort();
  await expect(ada.call('shop_slow', {}, { onprogress, signal: stop.signal })).rejects.toThrow();
  await expect.poll(() => audited).toMatchObject([{ status: 'cancelled' }]);
  expect([news, effects]).toEqual([['Started shop.slow', 'half way'], ['aborted']]);
});

test('a client that leaves does not cancel its run', async () => {
  const { as, api, token, effects } = await shop();
  const ada = await as('ada');
  await new Promise((onprogress) => ada.call('shop_slow', {}, { onprogress }).catch(() => {}));
  await ada.transport.terminateSession();
  const { body } = await api('GET', '/api/runs', { token: await token('ada') });
  expect([body.data, effects]).toMatchObject([[{ status: 'running', trigger_type: 'mcp' }], []]);
});

test('a request needs a token, a known Host and Origin, and a session that is not someone else’s', async () => {
  const { as, api, url, token, shopApp } = await shop({ MCP_ALLOWED_HOSTS: '127.0.0.1' });
  const list = async (user, headers = {}, at = api) =>
    at('POST', '/mcp', {
      token: user && (await token(user)),
      headers: { accept: 'application/json, text/event-stream', ...headers },
      body: { jsonrpc: '2.0', id: 'list', method: 'tools/list' },
    });
  const metadata = '/.well-known/oauth-protected-resource/mcp';
  expect((await list()).headers.get('www-authenticate')).toBe(`Bearer resource_metadata="${url}${metadata}"`);
  expect((await api('GET', metadata)).body.resource).toBe(`${url}/mcp`);
  expect((await list('ada', { origin: 'https://elsewhere.example' })).status).toBe(403);
  const strict = await serve(shopApp, { env: { MCP_ALLOWED_HOSTS: 'Tools.example' } });
  expect((await list('ada', {}, strict.api)).body.message).toMatch(/MCP_ALLOWED_HOSTS/);

  const { transport } = await as('ada');
  const session = { 'mcp-session-id': transport.sessionId };
  expect([(await list('bob', session)).status, (await list('ada', session)).status]).toEqual([404, 200]);
  expect((await list('ada', { 'mcp-session-id': 'from-before-a-restart' })).text).toContain('shop_echo');
  await transport.terminateSession();
  expect((await list('ada', session)).status).toBe(404);
});

test.each([
  [{ hide: ['shop.purg'] }, [], /mcp\.hide: there is no shop\.purg/],
  [{ scopes: { shop_purge: ['x'] } }, [], /mcp\.scopes: there is no shop_purge/],
  [{}, [agent({ name: 'shop_purge' })], /are shop_purge to an MCP client/],
])('the settings %j are a mistake that says why', async (mcp, agents, message) => {
  const services = [service({ name: 'shop', tools: { purge: tool({ input: none, run: () => 1 }) } })];
  await expect(open(app({ services, agents, mcp }))).rejects.toThrow(message);
});
