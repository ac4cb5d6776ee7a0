import { once } from 'node:events';
import { createServer } from 'node:http';
import { agent, app } from 'refold';
import { expect, test } from 'vitest';
import { Prices } from '../../gateways/models/prices.ts';
import { site } from '../a2a-client/sdk-agent.ts';
import { open, serve } from '../harness/server.ts';
import { logOf } from '../library/bank.ts';

const AT = '2026-06-01T12:00:00.000Z';
const USAGE = {
  prompt_tokens: 1000,
  completion_tokens: 200,
  prompt_tokens_details: { cached_tokens: 400 },
  completion_tokens_details: { reasoning_tokens: 50 },
};

/** An OpenAI-compatible server that takes one of the replies for each request: a status, or the usage to report. */
async function openShop(model, replies, prices = undefined, EVENT_STORE_URL = undefined) {
  const { app: provider, url } = await site();
  provider.use((_req, res) => {
    const reply = replies.shift();
    if (typeof reply === 'number')
      return res
        .status(reply)
        .set('retry-after', '0')
        .json({ error: { message: 'No.' } });
    const chunk = { choices: [{ index: 0, delta: { content: 'Hello.' }, finish_reason: 'stop' }], usage: reply };
    return res.type('text/event-stream').send(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  const env = { OPENAI_API_KEY: 'a-key', OPENAI_BASE_URL: url, EVENT_STORE_URL };
  const server = await serve(app({ agents: [agent({ name: 'clerk', model })], prices }), { env });
  const token = await server.token('root', { roles: ['admin'] });
  const get = async (path) => (await server.api('GET', path, { token })).body.data;
  const read = async (id) => ({
    run: await get(`/api/runs/${id}`),
    turns: (await get(`/api/runs/${id}/steps`)).filter(({ step_type }) => step_type === 'model'),
  });
  return { ...server, read, ask: async () => read((await server.runtime.run('clerk', 'Hi.')).id) };
}

test("a call is priced by its model's name at any base URL, and its event keeps the classes and the price", async () => {
  const shop = await openShop('openai/gpt-4o-2024-08-06', [USAGE]);
  const { run, turns } = await shop.ask();
  // 600 at $2.50, 400 at $1.25 and 200 at $10, each for a million.
  const totals = { input_tokens: 1000, output_tokens: 200, cache_read_tokens: 400, cost_usd: 0.004 };
  expect(turns).toMatchObject([totals]);
  expect(run).toMatchObject({ ...totals, unknown_calls: 0, tree_cost_usd: 0.004, tree_input_tokens: 1000 });
  const events = await (await logOf(shop.env)).read(`run-${run.run_id}`, 0);
  expect(events.find(({ event }) => event.modelCall).event.modelCall).toMatchObject({
    usage: { inputTokens: 1000, outputTokens: 200, cacheReadTokens: 400, reasoningTokens: 50 },
    price: { input: 2.5, cacheRead: 1.25, output: 10 },
    costNanos: 4_000_000,
  });

  await shop.runtime.stop();
  const prices = { 'OpenAI/gpt-4o-2024-08-06': { input: 1, output: 2 }, 'openai/*': { input: 9, output: 9 } };
  const later = await openShop('openai/gpt-4o-2024-08-06', [USAGE], prices, shop.env.EVENT_STORE_URL);
  expect((await later.ask()).run.cost_usd).toBe(0.0014);
  expect((await later.read(run.run_id)).run.cost_usd).toBe(0.004);
});

test('an unknown price and missing usage are null, and so is a total that holds one', async () => {
  const unpriced = await (await openShop('openai/home-made', [USAGE])).ask();
  expect(unpriced.turns).toMatchObject([{ input_tokens: 1000, cost_usd: null }]);
  expect(unpriced.run).toMatchObject({ input_tokens: 1000, cost_usd: null, tree_cost_usd: null, unknown_calls: 1 });

  const shop = await openShop('openai/gpt-4o', [undefined, 504, USAGE, 429, 500, USAGE]);
  expect((await shop.ask()).run).toMatchObject({ status: 'success', input_tokens: null, cost_usd: null });
  const inDoubt = await shop.ask();
  expect(inDoubt.turns.map(({ cost_usd }) => cost_usd)).toEqual([null, 0.004]);
  expect(inDoubt.run).toMatchObject({ input_tokens: null, cost_usd: null, known_cost_usd: 0.004, unknown_calls: 1 });
  const turnedAway = await shop.ask();
  expect(turnedAway.turns.map(({ cost_usd }) => cost_usd)).toEqual([0, 0, 0.004]);
  expect(turnedAway.run).toMatchObject({ input_tokens: 1000, cost_usd: 0.004 });
});

test('a call to a provider that has gone down costs nothing', async () => {
  const provider = createServer().listen(0, '127.0.0.1');
  await once(provider, 'listening');
  const env = { OPENAI_API_KEY: 'a-key', OPENAI_BASE_URL: `http://127.0.0.1:${provider.address().port}` };
  const server = await serve(app({ agents: [agent({ name: 'clerk' })] }), {
    env: { ...env, LIMIT_MODEL_OUTAGE_MS: '1' },
  });
  await once(provider.close(), 'close');
  const { id } = await server.runtime.run('clerk', 'Hi.');
  const { body } = await server.api('GET', `/api/runs/${id}`, {
    token: await server.token('root', { roles: ['admin'] }),
  });
  expect(body.data).toMatchObject({ status: 'failed', cost_usd: 0, unknown_calls: 0 });
});

test.each([
  ['anthropic.messages', 'claude-sonnet-4-5', { inputTokens: 200_000, outputTokens: 1000 }, 615_000_000],
  ['anthropic', 'claude-sonnet-4-5', { inputTokens: 200_001, outputTokens: 1000 }, 1_222_506_000],
  ['anthropic', 'claude-haiku-4-5', { inputTokens: 30, cacheWriteTokens: 20, outputTokens: 1 }, 40_000],
  ['own.chat', 'any', { inputTokens: 3, outputTokens: 7, reasoningTokens: 4 }, 1701],
  ['ollama', 'llama3', { inputTokens: 3, outputTokens: 7 }, undefined],
  ['openai', 'whisper-1', { inputTokens: 3, outputTokens: 7 }, undefined],
  ['openai', 'gpt-4o', { inputTokens: 3 }, undefined],
  ['openai', 'gpt-4o', { inputTokens: 2 ** 52, outputTokens: 1 }, undefined],
])('%s/%s with %o costs %s nanos', (provider, model, usage, costNanos) => {
  const prices = new Prices({ 'own/*': { input: 0.1002, output: 0.2, reasoning: 0.2001 } });
  expect(prices.charge({ provider, model, usage }, AT).costNanos).toBe(costNanos);
});

test.each([
  [/prices: must be named as "provider\/model"/, { prices: { 'gpt-4o': { input: 1, output: 1 } } }, undefined],
  [/prices.*output/, { prices: { 'a/b': { input: 1 } } }, undefined],
  [/prices.*input/, { prices: { 'a/b': { input: -1, output: 1 } } }, undefined],
  [/budget: must have tokens or usd/, {}, {}],
  [/budget.usd/, {}, { usd: 0 }],
])('the start fails with %s', async (message, options, budget) => {
  await expect(open(app({ agents: [agent({ name: 'a', budget })], ...options }))).rejects.toThrow(message);
});
