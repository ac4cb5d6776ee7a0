import { readFileSync } from 'node:fs';
import { agent, app, evaluator, flow, scorers } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { project } from '../cli/refold.ts';
import { delegate, openBank, pay, rowsOf, stuck } from '../delegating/office.ts';
import { serve } from '../harness/server.ts';
import { gate } from '../library/bank.ts';

/** Every call costs ten cents, which no float holds. */
const prices = { 'refold/scripted': { input: 1000, output: 0 } };
const usage = { inputTokens: 100, outputTokens: 1 };

/** Makes each turn's calls, and then answers. */
const spending = (...turns) =>
  scriptedModel(({ messages }) => {
    const toolCalls = turns[messages.filter(({ role }) => role === 'assistant').length];
    return toolCalls ? { toolCalls, usage } : { text: 'Done.', usage };
  });

const boss = (name, to, more = {}) => agent({ name, model: spending([delegate('Go.', to)]), delegates: [to], ...more });

async function openFirm(options) {
  const server = await serve(app({ prices, ...options }));
  const token = await server.token('root', { roles: ['admin'] });
  const get = async (path) => (await server.api('GET', path, { token })).body.data;
  const run = (name = 'lead') => server.runtime.run(name, 'Go.', { runId: 'r', threadId: 't' });
  return { ...server, get, run, totals: () => get('/api/runs/r') };
}

test("a run has its own cost and its tree's, with each call counted once, also after erasure", async () => {
  const helped = scriptedModel((request) =>
    request.userText === 'Help.' || request.messages.length > 1
      ? { text: 'Done.', usage }
      : { toolCalls: [delegate('Go.', 'middle'), delegate('Go.', 'middle'), delegate('Help.')], usage },
  );
  const lead = agent({ name: 'lead', model: helped, delegates: ['middle'] });
  const firm = await openFirm({ agents: [lead, boss('middle', 'leaf'), agent({ name: 'leaf', model: spending() })] });
  await firm.run();
  const totals = {
    input_tokens: 300,
    cost_usd: 0.3,
    tree_input_tokens: 600,
    tree_output_tokens: 6,
    tree_cost_usd: 0.6,
  };
  expect(await firm.totals()).toMatchObject(totals);
  expect(await firm.get('/api/runs?agent_code=middle')).toMatchObject([{ cost_usd: 0.2, tree_cost_usd: 0.3 }]);

  const refold = async (...words) =>
    (await project().refold(words, { env: { EVENT_STORE_URL: firm.env.EVENT_STORE_URL } })).stdout;
  const [shown, listed] = await Promise.all([refold('show', 'r'), refold('runs')]);
  expect(shown).toMatch(/Usage +300 tokens in, 3 out, cost \$0\.30\nWhole tree +600 tokens in, 6 out, cost \$0\.60\n/);
  expect(shown).toContain('refold/scripted (100 tokens in, 1 out, $0.10)');
  expect(listed).toMatch(/lead .* success +\$0\.30 \(tree \$0\.60\)/);

  await firm.runtime.erase('t');
  expect(await firm.get('/api/runs')).toEqual([]);
  const [, query] = /```sql\n([^`]+)```/.exec(readFileSync(new URL('../../docs/cost.md', import.meta.url), 'utf8'));
  expect(rowsOf(firm.env, query).map(Object.values)).toEqual([
    ['lead', 3, 0.3, 0.3],
    ['middle', 2, 0.2, 0.2],
    ['leaf', 1, 0.1, 0.1],
  ]);
  expect(rowsOf(firm.env, "select * from runs where run_id = 'r'")).toMatchObject([totals]);
  expect(rowsOf(firm.env, 'select cost_usd from cost_by_model')).toEqual([{ cost_usd: 0.6 }]);
});

test('a call that is aborted is unknown, in its run and in every tree above it', async () => {
  const leaf = stuck('leaf');
  const firm = await openFirm({ agents: [boss('lead', 'middle'), boss('middle', 'leaf'), leaf.agent] });
  const running = firm.run();
  await expect.poll(() => leaf.signals.length).toBe(1);
  await firm.runtime.cancel('r');
  await running;
  const reports = async () => (await firm.get('/api/runs/r/events')).filter(({ type }) => type === 'SpendingReported');
  const last = { is_final: true, spent: { unknown_costs: 1 } };
  await expect.poll(async () => (await reports()).at(-1)?.data).toMatchObject(last);
  expect(await firm.totals()).toMatchObject({ cost_usd: 0.1, tree_cost_usd: null, tree_known_cost_usd: 0.2 });
  expect(await firm.get('/api/runs?agent_code=leaf')).toMatchObject([{ cost_usd: null, unknown_calls: 1 }]);
});

test('a tree is unknown until a member that outlives it has ended', async () => {
  const held = gate();
  const slow = agent({ name: 'slow', model: scriptedModel(() => held.opened.then(() => ({ text: 'Late.', usage }))) });
  const members = { quick: 'quick', slow: 'slow' };
  const panel = flow({
    name: 'panel',
    steps: (start) => start.group('ask', { members, requiredSuccesses: 1, onSettle: 'finish' }),
  });
  const agents = [boss('lead', 'panel'), agent({ name: 'quick', model: spending() }), slow];
  const firm = await openFirm({ agents, flows: [panel] });
  expect((await firm.run()).status).toBe('success');
  expect(await firm.totals()).toMatchObject({ tree_cost_usd: null, tree_known_cost_usd: 0.3 });
  held.release();
  await expect.poll(() => firm.get('/api/runs?agent_code=lead')).toMatchObject([{ tree_cost_usd: 0.4 }]);
});

test.each([
  [{ usd: 0.4 }, 'cost_budget', 'has spent $0.40, and its budget is $0.40'],
  [{ tokens: 404 }, 'token_budget', 'has used 404 tokens'],
])('the budget %o stops a grandchild, and then the run', async (budget, code, message) => {
  const { bank, paid } = openBank();
  const leaf = agent({ name: 'leaf', model: spending([pay(1)], [pay(2)], [pay(3)]), services: [bank] });
  const firm = await openFirm({ agents: [boss('lead', 'middle', { budget }), boss('middle', 'leaf'), leaf] });
  expect((await firm.run()).error).toEqual({ code, message: expect.stringContaining(message) });
  expect(paid).toEqual([1]);
  expect(await firm.totals()).toMatchObject({ cost_usd: 0.1, tree_cost_usd: 0.4 });
});

test('a budget holds within a flow that the agent calls', async () => {
  const model = spending();
  const twice = flow({
    name: 'twice',
    model,
    steps: (start) => start.llm('first', { prompt: 'One.' }).llm('second', { prompt: 'Two.' }),
  });
  const calling = spending([{ name: 'flow_twice', input: { input: 'Go.' } }]);
  const firm = await openFirm({
    agents: [agent({ name: 'lead', model: calling, flows: [twice], budget: { usd: 0.2 } })],
  });
  expect((await firm.run()).error.code).toBe('cost_budget');
  expect(await firm.totals()).toMatchObject({ cost_usd: 0.2 });
});

test('a budget in money is not waved through when a price is unknown', async () => {
  const { bank, paid } = openBank();
  const lead = agent({ name: 'lead', model: spending([pay(1)]), services: [bank], budget: { usd: 100 } });
  const firm = await openFirm({ agents: [lead], prices: {} });
  expect([(await firm.run()).error.code, paid]).toEqual(['cost_unknown', []]);
});

test("a scorer sees the tree's cost, and what its judge costs is kept apart", async () => {
  const model = scriptedModel([{ output: { score: 1 }, usage }]);
  const evaluators = [
    evaluator({ name: 'cheap', sample: 1, score: scorers.budget({ usd: 0.25 }) }),
    evaluator({ name: 'polite', sample: 1, score: scorers.judge({ criteria: 'Be polite.', model }) }),
  ].map((each) => ({ ...each, agents: ['lead'] }));
  const firm = await openFirm({
    agents: [boss('lead', 'leaf'), agent({ name: 'leaf', model: spending() })],
    evaluators,
  });
  await firm.run();
  const scores = async () =>
    Object.fromEntries((await firm.get('/api/loops/r/evaluations')).map((row) => [row.evaluator_code, row]));
  await expect.poll(scores).toMatchObject({
    cheap: { score: 0, result: { reason: 'usd is 0.3, over 0.25.' } },
    polite: { cost_usd: 0.1 },
  });
  expect(await firm.totals()).toMatchObject({ tree_cost_usd: 0.3 });
});

test('a call that a restart cut off is unknown, and does not use up the budget', async () => {
  const { bank, paid } = openBank();
  const budgeted = (model) =>
    app({ prices, agents: [agent({ name: 'lead', model, services: [bank], budget: { usd: 1 } })] });
  const hanging = stuck('lead');
  const first = await serve(budgeted(hanging.agent.model));
  first.runtime.run('lead', 'Go.', { runId: 'r' }).catch(() => {});
  await expect.poll(() => hanging.signals.length).toBe(1);
  await first.runtime.stop();
  const { api, token } = await serve(budgeted(spending([pay(1)])), { env: first.env });
  const root = { token: await token('root', { roles: ['admin'] }) };
  await expect
    .poll(async () => (await api('GET', '/api/runs/r', root)).body.data)
    .toMatchObject({ status: 'success', input_tokens: null, cost_usd: null, known_cost_usd: 0.2, unknown_calls: 1 });
  expect(paid).toEqual([1]);
});
