import { agent, app } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, onTestFinished, test } from 'vitest';
import { createServerApp } from '../../gateways/router.ts';
import { startEngine } from '../../src/engine.ts';
import { readSettings } from '../../src/settings.ts';
import { apiAt } from '../harness/server.ts';
import { listen } from './raw-http.ts';
import { approvalOf, openShop, REFUND, refusal } from './shop.ts';

const keysIn = (value) =>
  typeof value === 'object' && value !== null
    ? Object.entries(value).flatMap(([key, child]) => [key, ...keysIn(child)])
    : [];

test('a run is accepted, and then read with its output', async () => {
  const ada = await (await openShop()).as('ada');
  const { status, body } = await ada.post('/api/runs', { agent_code: 'echo', input: 'Hello' });
  expect(status).toBe(202);
  expect(body).toEqual({
    code: 'OK',
    message: 'success',
    data: { run_id: expect.any(String), status: expect.any(String) },
    trace_id: expect.stringMatching(/^[0-9a-f]{24}$/),
  });
  expect(await ada.reach(body.data.run_id, 'success')).toMatchObject({
    run_id: body.data.run_id,
    agent_code: 'echo',
    input: 'Hello',
    output: 'Hello',
    trace_id: body.trace_id,
    interrupts: [],
  });
});

test("a request made for GoAI, with Go's zero values, starts a run", async () => {
  const ada = await (await openShop()).as('ada');
  const unset = { workflow_version: 0, thread_id: '', trigger_type: '', provider: '', model: '', input: null };
  const run = await ada.run('echo', unset);
  expect(run).toMatchObject({ thread_id: null, trigger_type: 'api' });
  expect(run.input).toEqual({});
});

test('a chosen run id makes the request safe to repeat, also at the same moment', async () => {
  const ada = await (await openShop()).as('ada');
  const request = { agent_code: 'echo', input: 'Hello', run_id: 'order/7 é' };
  const answers = await Promise.all([1, 2, 3].map(() => ada.post('/api/runs', request)));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 202]);
  expect(await ada.post('/api/runs', { ...request, input: 'Other' })).toMatchObject(refusal(409, 'RUN_ALREADY_EXISTS'));
  expect(await ada.reach(encodeURIComponent(request.run_id), 'success')).toMatchObject({ output: 'Hello' });
  expect(await ada.read('/api/runs')).toMatchObject([{ run_id: request.run_id }]);
});

test('an approval is listed, answered once, and then gone', async () => {
  const shop = await openShop();
  const ada = await shop.as('ada');
  const run = await ada.run('support');
  const resume = `/api/runs/${run.run_id}/resume`;
  const call = { interrupt_id: run.interrupts[0].id, tool: 'support-orders.refund', input: REFUND };
  expect(run.interrupts).toMatchObject([
    { ...call, reason: 'tool_call', tool_call_id: expect.any(String), response_schema: { required: ['approved'] } },
  ]);
  expect(run.interrupts[0]).toHaveProperty('message');
  expect(await ada.read('/api/approvals')).toMatchObject([{ ...call, run_id: run.run_id }]);
  expect(await ada.read('/api/approvals?run_id=another')).toEqual([]);

  expect(await ada.post(resume, approvalOf(run))).toMatchObject({ status: 200, body: { data: { interrupts: [] } } });
  await ada.reach(run.run_id, 'success');
  expect(await ada.post(resume, approvalOf(run))).toMatchObject({ status: 200, body: { data: { output: 'Done.' } } });
  expect(await ada.post(resume, approvalOf(run, { approved: false }))).toMatchObject(
    refusal(409, 'INTERRUPT_ALREADY_RESOLVED'),
  );
  expect(shop.refunds).toEqual([REFUND]);
  expect(await ada.read('/api/approvals')).toEqual([]);
});

test('an answer may say interrupt_id, and its edit is what runs', async () => {
  const shop = await openShop();
  const ada = await shop.as('ada');
  const { run_id, interrupts } = await ada.run('support');
  const input = { ...REFUND, amountCents: 1 };
  const answer = { interrupt_id: interrupts[0].interrupt_id, status: 'resolved', payload: { approved: true, input } };
  await ada.post(`/api/runs/${run_id}/resume`, { resume: [answer] });
  await ada.reach(run_id, 'success');
  expect(shop.refunds).toEqual([input]);
});

test('a cancel needs no body, may be repeated, and leaves nothing to approve', async () => {
  const shop = await openShop();
  const ada = await shop.as('ada');
  const run = await ada.run('support');
  const cancelled = { status: 200, body: { data: { run_id: run.run_id, status: 'cancelled', interrupts: [] } } };
  expect(await ada.post(`/api/runs/${run.run_id}/cancel`)).toMatchObject(cancelled);
  expect(await ada.post(`/api/runs/${run.run_id}/cancel`, {})).toMatchObject(cancelled);
  expect(await ada.post(`/api/runs/${run.run_id}/resume`, approvalOf(run))).toMatchObject({ status: 409 });
  expect(await ada.read('/api/approvals')).toEqual([]);
  expect(shop.refunds).toEqual([]);
});

test("steps and events tell the run's story in snake_case, and leave the user's JSON alone", async () => {
  const ada = await (await openShop()).as('ada');
  const input = { camelCase: { keySeed: 1 } };
  const run = await ada.run('support', { input, thread_id: 'talk' });
  const path = `/api/runs/${run.run_id}`;
  await ada.post(`${path}/resume`, approvalOf(run));
  await ada.reach(run.run_id, 'success');

  const steps = await ada.read(`${path}/steps`);
  expect(steps).toContainEqual(expect.objectContaining({ input: REFUND, output: { refundNumber: 1 } }));
  expect((await ada.pages(`${path}/steps`, 3)).flat()).toEqual(steps);

  const events = await ada.read(`${path}/events`);
  expect(events[0]).toEqual({
    id: expect.any(String),
    version: 1,
    position: expect.any(String),
    type: 'RunCreated',
    schema_version: 1,
    at: expect.any(String),
    correlation_id: run.trace_id,
    causation_id: null,
    data: expect.objectContaining({ run_id: run.run_id, agent_code: 'support' }),
    content: expect.objectContaining({ input }),
  });
  expect(events.at(-1)).toMatchObject({ type: 'RunEnded', version: events.length, data: { status: 'success' } });
  expect(keysIn(events.map(({ data }) => data)).filter((key) => /[A-Z]|seed/.test(key))).toEqual([]);
  expect((await ada.pages(`${path}/events`, 5)).flat()).toEqual(events);
  expect(await ada.pages(`${path}/events`, events.length)).toEqual([events]);

  const rows = await Promise.all(['/api/runs', path, '/api/threads', '/api/threads/talk/messages'].map(ada.read));
  const usersOwn = keysIn([input, REFUND, { refundNumber: 1 }]);
  expect(keysIn([rows, steps]).filter((key) => /[A-Z]/.test(key) && !usersOwn.includes(key))).toEqual([]);
});

test('the AG-UI routes stream, and their run is the one that REST shows', async () => {
  const shop = await openShop();
  const ada = await shop.as('ada');
  const headers = { authorization: `Bearer ${ada.token}`, 'content-type': 'application/json' };
  const body = JSON.stringify({ threadId: 't', runId: 'r', messages: [{ id: 'm', role: 'user', content: 'Hello' }] });
  const posted = await fetch(`${shop.url}/api/agents/echo/agui`, { method: 'POST', headers, body });
  expect(await posted.text()).toContain('RUN_FINISHED');
  const attached = await fetch(`${shop.url}/api/runs/r/stream`, { headers });
  expect(await attached.text()).toContain('RUN_FINISHED');
  expect(await ada.read('/api/runs/r')).toMatchObject({ status: 'success', thread_id: 't', output: 'Hello' });
});

test('an erasure is 202 while the store holds it up, and 200 once it is done', async () => {
  const first = await openShop({ LIMIT_CANCEL_GRACE_MS: '1' });
  const ada = await first.as('ada');
  await ada.run('echo', { thread_id: 't' });
  await first.runtime.stop();
  const other = app({ agents: [agent({ name: 'other', model: scriptedModel([]) })] });
  const engine = await startEngine(other, readSettings(first.env));
  onTestFinished(() => engine.stop());
  const { store } = engine.context;
  const eraseBefore = store.eraseBefore.bind(store);
  let release = () => {};
  const released = new Promise((resolve) => {
    release = resolve;
  });
  store.eraseBefore = (...given) => released.then(() => eraseBefore(...given));
  const api = apiAt(await listen(createServerApp(engine.http.router)));
  const erase = () => api('DELETE', '/api/threads/t', { token: ada.token });
  const underWay = await erase();
  release();
  expect(underWay).toMatchObject({ status: 202, body: { data: { thread_id: 't', erased: false } } });
  await expect.poll(erase).toMatchObject({ status: 200, body: { data: { erased: true } } });
});
