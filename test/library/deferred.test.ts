import { agent, app, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { Client } from '../agui/client.ts';
import { cannotReplay } from '../harness/replaying.ts';
import { serve } from '../harness/server.ts';
import { answer, gate, never, openBank, pay } from './bank.ts';

const ada = { principal: { id: 'ada', tenant: 'acme', scopes: ['approve'], attributes: { plan: 'gold' } } };
const max = { principal: { id: 'max', tenant: 'acme', scopes: ['approve'] } };
const managed = { approval: true, approverScope: 'approve' };
const PAID = 'The request bank.pay {"amount":5} was approved and carried out. Result: paid';

/** Pays when it is asked to, and repeats anything else. A "slow" turn first waits for the gate. */
const teller = (slow = gate()) =>
  scriptedModel(async ({ messages, userText }) => {
    if (messages.at(-1).role === 'tool') return 'Pending.';
    if (userText.includes('slow')) await slow.opened;
    return userText.includes('pay') ? { toolCalls: [pay()] } : `Re: ${userText}`;
  });

async function desk({ tool = {}, agent = {}, env = undefined } = {}) {
  const slow = gate();
  const bank = await openBank({ tool: { ...managed, ...tool }, agent: { model: teller(slow), ...agent }, env });
  const { runtime } = bank;
  const say = (input, options = {}) => runtime.run('teller', input, { ...ada, threadId: 't', ...options });
  const request = async (input = 'pay') => {
    expect(await say(input)).toMatchObject({ status: 'success', output: 'Pending.' });
    return runtime.get(bank.told().at(-1).runId, ada);
  };
  const reply = (call, payload = { approved: true }, who = max) =>
    runtime.resume(call.id, [answer(call.interrupts[0], payload)], who);
  const lines = async () => (await runtime.messages('t')).map(({ content }) => content);
  const outcomes = async () => (await lines()).filter((line) => line.startsWith('The request'));
  return { ...bank, slow, say, request, reply, lines, outcomes };
}

test('the customer goes on chatting, and after a restart the call runs once, as them, and joins the thread', async () => {
  const before = await desk();
  const call = await before.request();
  expect(call).toMatchObject({ status: 'waiting_input', threadId: 't', interrupts: [{ input: { amount: 5 } }] });
  expect((await before.say('hello')).output).toBe('Re: hello');
  await expect(before.reply(call, undefined, ada)).rejects.toMatchObject({ code: 'AUTH_FORBIDDEN' });
  await before.runtime.stop();

  const wrapped = [];
  const wrap = ({ principal, threadId }, next) => wrapped.push({ principal, threadId }) && next();
  const { reply, ran, lines, say, model } = await desk({ env: before.env, agent: { wrap } });
  await Promise.all([reply(call), reply(call)]);
  expect([before.ran.length, ran.length]).toEqual([0, 1]);
  expect(wrapped).toMatchObject([{ ...ada, threadId: 't' }]);
  expect((await lines()).slice(-2)).toEqual(['Re: hello', PAID]);
  await say('and now?');
  expect(model.requests.at(-1).messages.at(-2)).toMatchObject({ role: 'user' });
  expect(JSON.stringify(model.requests.at(-1).messages.at(-2))).toContain('approved and carried out');
});

test('a call that is repeated while it is pending is the same request, and what was shown is what runs', async () => {
  cannotReplay('Its guard changes its mind.');
  let asked = 0;
  const input = z.object({ amount: z.number(), reference: z.string().default(() => crypto.randomUUID()) });
  const model = scriptedModel(({ messages }) =>
    messages.at(-1).role === 'tool' ? 'Pending.' : { toolCalls: [pay(), pay()] },
  );
  const { request, reply, ran, told } = await desk({ tool: { input, approval: () => asked++ < 2 }, agent: { model } });
  const call = await request();
  await request();
  expect(new Set(told().map(({ runId }) => runId))).toEqual(new Set([call.id]));
  await reply(call);
  expect(ran.map(({ input }) => input)).toEqual([call.interrupts[0].input]);
});

test('an outcome follows the turn that is under way, which cannot ask for the call again', async () => {
  const { request, reply, say, slow, model, lines, outcomes, told, ran } = await desk();
  const call = await request();
  const turn = say('slow pay');
  await expect.poll(() => model.requests.length).toBe(3);
  expect((await reply(call)).status).toBe('success');
  expect(await outcomes()).toEqual([]);
  slow.release();
  await turn;
  expect(told().at(-1).runId).toBe(call.id);
  expect((await lines()).slice(-2)).toEqual(['Pending.', PAID]);
  expect(ran).toHaveLength(1);
  expect((await request()).id).not.toBe(call.id);
});

test('an edit neither withdraws a request nor loses its outcome', async () => {
  const { request, reply, say, lines } = await desk();
  const first = (content) => ({ messages: [{ id: 'first', role: 'user', content }] });
  const call = await request(first('pay'));
  await say(first('hello'));
  await reply(call);
  expect(await lines()).toEqual(['hello', 'Re: hello', PAID]);
  await say(first('hi'));
  expect(await lines()).toEqual(['hi', 'Re: hi', PAID]);
});

test('a denial, a withdrawal, an edit that a guard refuses and a timeout each join the thread', async () => {
  const approve = ({ input }) => (input.amount > 5 ? { deny: 'Over.' } : 'allow');
  const { request, reply, runtime, outcomes, ran } = await desk({ agent: { approve } });
  await reply(await request(), { approved: false, reason: 'Too much.' });
  await runtime.cancel((await request()).id, ada);
  await reply(await request(), { approved: true, input: { amount: 6 } });
  expect(await outcomes()).toEqual([
    'The request bank.pay {"amount":5} was not carried out. A person denied this call. Too much.',
    'The request bank.pay {"amount":5} was not carried out. The run was cancelled.',
    'The request bank.pay {"amount":6} was approved, but not carried out. The call was denied: Over.',
  ]);
  const brief = await desk({ tool: { approvalTimeoutMs: 20 } });
  await brief.request();
  await expect.poll(brief.outcomes).toEqual([expect.stringContaining('Nobody approved it in time.')]);
  expect([...ran, ...brief.ran]).toEqual([]);
});

test('erasing the thread withdraws the request and erases it', async () => {
  const { request, reply, runtime, events, ran } = await desk();
  const call = await request();
  expect(await runtime.erase('t', ada)).toEqual({ erased: true });
  await expect(reply(call)).rejects.toMatchObject({ code: 'RUN_NOT_FOUND' });
  expect((await events(call.id)).map(({ type }) => type)).toEqual(['RunErased', 'RunPurged']);
  expect(ran).toEqual([]);
});

test('after an unknown outcome the customer cannot have the call retried, and the approver can, once', async () => {
  const { request, reply, runtime, outcomes, ran } = await desk({ tool: { run: never, timeoutMs: 30 } });
  await reply(await request());
  expect(await outcomes()).toEqual([expect.stringContaining('may or may not have taken effect')]);
  const second = await request();
  await reply(second);
  const doubt = await runtime.get(second.id, ada);
  expect(doubt.interrupts).toMatchObject([{ reason: 'tool_outcome_unknown' }]);
  await expect(reply(doubt, { action: 'retry' }, ada)).rejects.toMatchObject({ code: 'AUTH_FORBIDDEN' });
  await reply(doubt, { action: 'retry' });
  await reply(doubt, { action: 'retry' });
  expect(ran.map(({ key }) => key)).toEqual([ran[0].key, ran[0].key]);
});

test('whichever append a crash follows, the request is opened once and its outcome joins once', async () => {
  const whole = await desk();
  const call = await whole.request();
  await whole.reply(call);
  await whole.runtime.stop();
  const stored = await whole.log.readAll(null, 1000);
  const lastOf = (type, stream) =>
    stored.findLastIndex((each) => each.event.type === type && each.stream.startsWith(stream));
  const cuts = [
    stored.findIndex(({ event }) => event.status === 'deferred') + 2,
    lastOf('CallDeferred', 'thread'),
    lastOf('RunSuspended', 'run-call'),
    lastOf('RunConcluded', 'run-call'),
    lastOf('OutcomeJoined', 'thread'),
  ];
  const recover = async (cut) => {
    const { env, runtime, log } = await desk({ env: { WORKER_LEASE_SECONDS: '0.3' } });
    await runtime.stop();
    for (const each of stored.slice(0, cut + 1)) await log.append(each.stream, each.version - 1, [each]);
    const after = await desk({ env });
    await expect.poll(() => after.runtime.get(call.id).catch(() => undefined), { timeout: 5000 }).toBeDefined();
    await after.reply(call);
    await expect.poll(after.outcomes, { timeout: 5000 }).toEqual([PAID]);
    return [(await after.events(call.id, 'WaitOpened')).length, after.ran.length];
  };
  const expected = [1, 1, 1, 0, 0].map((runs) => [1, runs]);
  expect(await Promise.all(cuts.map(recover))).toEqual(expected);
});

test('over HTTP the manager sees the call alone, and a client that lacks the outcome is given it', async () => {
  const tools = { pay: tool({ input: z.object({ amount: z.number() }), ...managed, run: () => 'paid' }) };
  const agents = [agent({ name: 'teller', services: [service({ name: 'bank', tools })], model: teller() })];
  const { url, api, token, runtime } = await serve(app({ agents }));
  const manager = { token: await token('max', { scopes: ['approve'] }) };
  const client = new Client({ origin: url, agent: 'teller', token: await token('ada'), threadId: 't' });
  await client.say('pay');
  const items = (await api('GET', '/api/approvals', manager)).body.data;
  expect(items).toMatchObject([{ tool: 'bank.pay', input: { amount: 5 } }]);
  const [{ run_id, interrupt_id }] = items;
  expect((await api('GET', `/api/runs/${run_id}`, manager)).status).toBe(404);
  const body = { resume: [answer({ id: interrupt_id }, { approved: true })] };
  expect((await api('POST', `/api/runs/${run_id}/resume`, { ...manager, body })).status).toBeLessThan(300);
  await expect.poll(async () => (await runtime.get(run_id)).status).toBe('success');

  await client.say('hello');
  expect((await client.say('bye')).of('MESSAGES_SNAPSHOT')).toEqual([]);
  const ending = ['Pending.', PAID, 'hello', 'Re: hello', 'bye', 'Re: bye'];
  expect(client.messages.slice(3).map(({ content }) => content)).toEqual(ending);
  expect((await runtime.messages('t')).slice(3).map(({ content }) => content)).toEqual(ending);
});
