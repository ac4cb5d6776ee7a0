import { agent, app, flow, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { DEFAULT_LIMITS } from '../../aggregates/limits.ts';
import { compileApp } from '../../src/authoring/compile.ts';
import { strangersOf } from '../../src/authoring/delegates.ts';
import { open, serve } from '../harness/server.ts';
import { approve, calls, delegate, echo, inTurns, openBank, pay } from './office.ts';

async function lead(options, others = [], env = {}) {
  const { runtime } = await open(app({ agents: [agent({ name: 'lead', ...options }), ...others] }), { env });
  return { runtime, run: await runtime.run('lead', 'Go.', { threadId: 't' }) };
}

test("the task is the child's user message, its answer the result, and the model is told of each delegate", async () => {
  const model = inTurns([delegate('Invoice 7', 'billing'), delegate('{"id":7}', 'lookup')]);
  const doStream = vi.spyOn(model, 'doStream');
  const billing = echo('billing', { description: 'Knows invoices.' });
  const input = z.object({ id: z.number() });
  const lookup = flow({ name: 'lookup', input, steps: (start) => start.step('find', ({ id }) => ({ found: id })) });
  const leader = agent({ name: 'lead', model, delegates: ['billing', lookup] });
  const { runtime } = await open(app({ agents: [leader, billing], flows: [lookup] }));
  expect((await runtime.run('lead', 'Go.')).output).toBe('billing: Invoice 7 | {"found":7}');
  expect(billing.model.requests[0].messages).toEqual([{ role: 'user', text: 'Invoice 7' }]);
  const offered = doStream.mock.calls[0][0].tools;
  expect(offered[0].description).toMatch(/Knows invoices.*must be JSON that fits/);
  expect(offered[0].inputSchema.properties.to.enum).toEqual(['billing', 'lookup']);
});

test("a stored delegate's description is read from the registry as the run begins", async () => {
  const model = scriptedModel(['Done.']);
  const doStream = vi.spyOn(model, 'doStream');
  const { runtime, api, token } = await serve(app({ agents: [agent({ name: 'lead', model, delegates: ['legal'] })] }));
  const body = { agent_code: 'legal', name: 'Legal', description: 'Reads contracts.' };
  await api('POST', '/api/agents', { token: await token('ada'), body });
  await runtime.run('lead', 'Go.');
  expect(doStream.mock.calls[0][0].tools[0].description).toContain('{"name":"legal","description":"Reads contracts."}');
});

test('equal calls collapse, at once or later, and calls that differ at all do not', async () => {
  const billing = echo('billing');
  const [same, other] = [delegate('支付', 'billing'), delegate('退款', 'billing')];
  const model = inTurns([same, same, other], [same, delegate('支付 ', 'billing')]);
  const { run } = await lead({ model, delegates: ['billing'] }, [billing]);
  expect(model.requests[1].toolResults.map(({ text }) => text.slice(-2))).toEqual(['支付', '支付', '退款']);
  expect(run.output).toBe('billing: 支付 | billing: 支付 ');
  expect(billing.model.requests).toHaveLength(3);
});

test('a call that failed may be made again', async () => {
  const flaky = scriptedModel(() => (flaky.requests.length === 1 ? Promise.reject(new Error('Down.')) : 'Up.'));
  const model = inTurns([delegate('Try', 'billing')], [delegate('Try', 'billing')]);
  const { run } = await lead({ model, delegates: ['billing'] }, [agent({ name: 'billing', model: flaky })]);
  expect(model.requests[1].toolResults[0].value.code).toBe('delegation_failed');
  expect(run.output).toBe('Up.');
});

test('a call passes the guards and the plan, and reaches only the delegates', async () => {
  const [billing, secret] = [echo('billing'), echo('secret')];
  const steps = (status) => [{ task: 'Check the order', status }, { task: 'Ask billing' }];
  const plan = (list) => ({ name: 'plan', input: { steps: list } });
  const model = inTurns(
    [plan(steps('pending'))],
    [delegate('Early', 'billing'), delegate('Tell', 'secret'), delegate(' ')],
    [plan(steps('done'))],
    [delegate('Denied', 'billing'), delegate('Asked', 'billing')],
    [plan([])],
  );
  const rulings = { Denied: { deny: 'No.' }, Asked: 'ask' };
  const options = { model, plan: true, delegates: ['billing'], approve: ({ input }) => rulings[input.task] };
  const { runtime, run } = await lead(options, [billing, secret]);
  const results = (turn) => model.requests[turn].toolResults.map(({ value }) => value.code ?? value);
  expect(results(2)).toEqual(['plan_conflict', 'invalid_input', 'invalid_input']);
  expect(run.interrupts).toMatchObject([{ tool: 'delegate', input: { task: 'Asked' } }]);
  await runtime.resume(run.id, [approve(run.interrupts[0], { input: { task: 'Edited', to: 'billing' } })]);
  expect(results(4)).toEqual(['denied', 'billing: Edited']);
  expect(secret.model.requests).toEqual([]);
});

test.each([
  ['lead', 'The delegation would go in a circle: lead → second → third → lead.'],
  ['fourth', 'more than 2 times (LIMIT_DELEGATION_DEPTH): lead → second → third → fourth.'],
])('a chain that goes on to %s is refused with its path', async (last, message) => {
  const passing = (to) => ({ model: inTurns([delegate('On', to)]), delegates: [to] });
  const others = [agent({ name: 'second', ...passing('third') }), agent({ name: 'third', ...passing(last) })];
  const { run } = await lead(passing('second'), [...others, echo('fourth')], { LIMIT_DELEGATION_DEPTH: '2' });
  expect(JSON.parse(run.output)).toEqual({ code: 'no_route', error: expect.stringContaining(message) });
});

test("a sub-agent has an empty history and its parent's tools and guards, and equal ones run once", async () => {
  const { bank, paid } = openBank();
  const notes = service({ name: 'notes', tools: { read: tool({ input: z.object({}), run: () => '' }) } });
  const model = scriptedModel(({ userText, toolResults }) => {
    if (toolResults.length > 0) return toolResults.map(({ text }) => text).join(' | ');
    if (userText === 'Go.') return calls(delegate('Pay'), delegate('Pay', null), delegate('Read', 'notes'));
    return calls(pay(500));
  });
  const { runtime, run } = await lead({ model, services: [bank, notes], plan: true, delegates: [] });
  const asked = (text) => model.requests.find(({ userText }) => userText === text);
  expect(asked('Pay').messages).toEqual([{ role: 'user', text: 'Pay' }]);
  expect([asked('Pay').tools, asked('Read').tools]).toEqual([['bank_pay', 'notes_read'], ['notes_read']]);
  expect(run.interrupts).toMatchObject([{ tool: 'bank.pay' }]);
  const { output } = await runtime.resume(run.id, [approve(run.interrupts[0])]);
  expect(output).toMatch(/^paid 500 \| paid 500 \| .*unknown_tool/);
  expect(paid).toEqual([500]);
  expect((await runtime.messages('t')).map(({ role }) => role).join()).toBe('user,assistant,tool,tool,tool,assistant');
});

test('a sub-agent that is cancelled while an equal call waits for it leaves both with a result', async () => {
  const model = scriptedModel(({ userText }) =>
    userText === 'Go.' ? calls(delegate('Pay'), delegate('Pay')) : calls(pay(500)),
  );
  const { runtime, run } = await lead({ model, services: [openBank().bank], delegates: [] });
  expect((await runtime.cancel(run.id)).status).toBe('cancelled');
  expect((await runtime.messages('t')).slice(2)).toMatchObject([{ failed: true }, { failed: true }]);
});

test("a sub-agent spends its parent's budget", async () => {
  const { bank, paid } = openBank();
  const model = scriptedModel(({ userText }) => ({
    toolCalls: [userText === 'Go.' ? delegate('Pay') : pay(1)],
    usage: { inputTokens: 30, outputTokens: 10 },
  }));
  const { run } = await lead({ model, services: [bank], delegates: [], budget: { tokens: 100 } });
  expect([run.error.code, model.requests.length, paid]).toEqual(['token_budget', 3, [1]]);
});

test('a misspelt delegate is a mistake, and a name that only the registry could know is a warning', () => {
  const appWith = (delegates) => app({ agents: [echo('lead', { delegates }), echo('billing')] });
  const compiled = (delegates) => compileApp(appWith(delegates), DEFAULT_LIMITS);
  expect(() => compiled(['biling'])).toThrow('Agent lead: delegates: there is no "biling". Did you mean "billing"?');
  expect(() => compiled(['lead'])).toThrow('it cannot delegate to itself');
  expect(() => compiled([undefined])).toThrow('must be an agent, a flow or the name of one');
  const delegates = ['billing', 'shipping', { name: 'billing2' }];
  const strangers = strangersOf(appWith(delegates), compiled(delegates).values());
  expect(strangers.map(({ name }) => name)).toEqual(['shipping', 'billing2']);
});
