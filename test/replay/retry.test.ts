import { agent, app, flow } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { graph, node } from '../harness/graphs.ts';
import { ADA, call, clerkModel, clerkOf, counter, flowOf, shop } from './shop.ts';

const refunds = (items, more = {}) =>
  node('each', 'map', { items, concurrency: 1, graph: graph([call('pay', 'refund', { id: '{{ item }}' })]), ...more });
const approve = (runtime, id, [{ id: interruptId }], payload = { approved: true }) =>
  runtime.resume(id, [{ interruptId, status: 'resolved', payload }]);

test('keeps what succeeded, answers included, and runs the failed step under its first key', async () => {
  const tools = shop();
  const steps = [
    call('one', 'refund'),
    node('sure', 'interrupt', { interrupt_id: 'sure', reason: 'check' }),
    call('two', 'refund'),
    call('end', 'mail'),
  ];
  const desk = await counter(flowOf(tools, graph(steps)));
  tools.broken.add('refund two');
  const { id, interrupts } = await desk.run({});
  expect(await approve(desk.runtime, id, interrupts, 'yes')).toMatchObject({ status: 'failed' });
  const before = await desk.read(`/api/runs/${id}/events`);

  const again = await desk.retry(id);
  expect(again).toMatchObject({ status: 'failed', source_run_id: id, trigger_type: 'retry', user_id: 'ada' });
  tools.broken.clear();
  const last = await desk.retry(again.run_id);
  expect(last.status).toBe('success');
  expect(tools.ran).toEqual(['refund one', 'refund two', 'refund two', 'refund two', 'mail end']);
  expect(new Set(tools.keys.slice(1, 4)).size).toBe(1);
  expect(await desk.inherited(last.run_id)).toEqual(['one', 'sure']);
  expect(await desk.read(`/api/runs/${id}/events`)).toEqual(before);

  const repeat = await desk.send('ada', 'POST', `/api/runs/${id}/retry`);
  expect(repeat).toMatchObject({ status: 200, body: { data: { run_id: again.run_id } } });
  const done = await desk.send('ada', 'POST', `/api/runs/${last.run_id}/retry`);
  expect(done).toMatchObject({ status: 409, body: { code: 'RUN_NOT_REPLAYABLE' } });
});

test('runs only the failed items of a map that collects its failures', async () => {
  const tools = shop();
  const desk = await counter(flowOf(tools, graph([refunds('input.ids', { on_error: 'collect' })])));
  tools.broken.add('refund b');
  const { id, output } = await desk.run({ ids: ['a', 'b', 'c', 'a'] });
  expect(output.failures).toHaveLength(1);
  tools.broken.clear();
  expect((await desk.retry(id)).output).toMatchObject({ results: { length: 4 }, failures: [] });
  expect(tools.ran).toEqual(['refund a', 'refund b', 'refund c', 'refund a', 'refund b']);
});

test("an item that today's code has moved is not paid again, and does not take another's key", async () => {
  const tools = shop();
  tools.broken.add('refund bad');
  const old = await counter(flowOf(tools, graph([refunds('input.ids', { on_error: 'collect' })])));
  const { id } = await old.run({ ids: ['bad', 'a', 'b'] });
  await old.runtime.stop();
  const fixed = await counter(flowOf(tools, graph([refunds('["a", "b", "new"]')])), old.env);
  expect((await fixed.retry(id)).status).toBe('success');
  expect(tools.ran).toEqual(['refund bad', 'refund a', 'refund b', 'refund new']);
  expect(new Set(tools.keys).size).toBe(4);
});

test("a person is asked before a side effect that today's code would make again with other arguments", async () => {
  const tools = shop();
  tools.broken.add('mail end');
  const old = await counter(flowOf(tools, graph([call('pay', 'refund'), call('end', 'mail')])));
  const { id } = await old.run({});
  await old.runtime.stop();
  const today = await counter(
    flowOf(tools, graph([call('pay', 'refund', { id: 'pay', note: 'new' }), call('end', 'mail')])),
    old.env,
  );
  const retry = await today.retry(id);
  expect(retry.interrupts).toMatchObject([
    { reason: 'tool_call', message: expect.stringContaining('has already run') },
  ]);
  expect(tools.ran).toEqual(['refund pay', 'mail end']);
});

test('a call whose outcome is unknown is not made again without an admin', async () => {
  let calls = 0;
  const slow = flow({
    name: 'a',
    steps: (start) => start.step('pay', { timeoutMs: 20, run: () => new Promise(() => calls++) }),
  });
  const desk = await counter(app({ flows: [slow] }), { LIMIT_CANCEL_GRACE_MS: '1' });
  const { id, status } = await desk.run({});
  expect(status).toBe('failed');
  expect((await desk.retry(id)).interrupts).toMatchObject([{ reason: 'tool_outcome_unknown' }]);
  expect(calls).toBe(1);
});

test('an agent that failed after a refund finishes its turn in the thread, with no second refund or approval', async () => {
  const tools = shop({ refund: { approval: true } });
  let isBroken = true;
  const model = clerkModel((turn) => {
    if (turn === 2 && isBroken) throw new Error('no luck');
  });
  const desk = await counter(clerkOf(tools, { model }));
  const { id, interrupts } = await desk.run('7', { threadId: 't' });
  await approve(desk.runtime, id, interrupts, { approved: true, input: { id: 'edited' } });
  isBroken = false;

  const retry = await desk.retry(id);
  expect(retry).toMatchObject({ status: 'success', thread_id: 't', input_tokens: 10 });
  expect(tools.ran).toEqual(['look 7', 'refund edited']);
  const line = await desk.runtime.messages('t');
  expect(line.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'assistant', 'tool', 'assistant']);
  expect(line.at(-1).content).toBe('Be kind. refund edited for ada');
});

test('is refused once the conversation has gone on, and for a stranger', async () => {
  const model = scriptedModel(({ userText }) => {
    if (userText === 'fail') throw new Error('no luck');
    return 'Fine.';
  });
  const desk = await counter(clerkOf(shop(), { model }));
  const { id } = await desk.run('fail', { threadId: 't' });
  await desk.run('hello', { threadId: 't' });
  expect((await desk.send('ada', 'POST', `/api/runs/${id}/retry`)).body.message).toContain('has gone on since');
  expect((await desk.api('POST', `/api/runs/${id}/retry`, { token: await desk.token('eve') })).status).toBe(404);
});

test('gives another agent its task again only when allowed by name, and never one that succeeded', async () => {
  const asked = [];
  let isBroken = true;
  const helper = (name) =>
    agent({
      name,
      model: scriptedModel(() => {
        asked.push(name);
        if (name === 'late' && isBroken) throw new Error('no luck');
        return 'Done.';
      }),
    });
  const steps = ['early', 'late'].map((name) => node(name, 'agent', { target_agent: name, input: 'Go.' }));
  const desk = await counter(
    app({ agents: [helper('early'), helper('late')], flows: [flow({ name: 'a', graph: graph(steps) })] }),
  );
  const { id } = await desk.run({});
  isBroken = false;
  expect((await desk.send('ada', 'POST', `/api/runs/${id}/retry`)).body.message).toContain(
    'late would get a task again',
  );
  expect((await desk.retry(id, { allow_agents: ['late'] })).status).toBe('success');
  expect(asked).toEqual(['early', 'late', 'late']);
});

test('an admin who has a run made again cannot approve it', async () => {
  const tools = shop({ refund: { approval: true, approverScope: 'boss' } });
  const desk = await counter(flowOf(tools, graph([call('pay', 'refund')])));
  const { id } = await desk.run({});
  await desk.runtime.cancel(id, { principal: ADA });
  const { run_id, interrupts } = await desk.settled(await desk.send('root', 'POST', `/api/runs/${id}/retry`));
  const resume = [{ interrupt_id: interrupts[0].interrupt_id, status: 'resolved', payload: { approved: true } }];
  expect((await desk.send('root', 'POST', `/api/runs/${run_id}/resume`, { resume })).status).toBe(403);
  expect(tools.ran).toEqual([]);
});

test('a rerun calls everything again, once for each Idempotency-Key', async () => {
  const tools = shop();
  const desk = await counter(clerkOf(tools));
  const [{ id }, other] = [await desk.run('7'), await desk.run('8')];
  const rerun = (of) => desk.send('ada', 'POST', `/api/runs/${of}/replay`, undefined, { 'idempotency-key': 'k' });
  const made = await desk.settled(await rerun(id));
  expect(made).toMatchObject({ status: 'success', trigger_type: 'replay', input: '7', source_run_id: id });
  expect(await rerun(id)).toMatchObject({ status: 200, body: { data: { run_id: made.run_id } } });
  expect((await rerun(other.id)).body.code).toBe('IDEMPOTENCY_KEY_REUSED');
  expect(tools.ran.filter((line) => line === 'refund 7')).toHaveLength(2);
});

test("a thread's rerun answers its last question again, or the one named, on a new branch", async () => {
  let replies = 0;
  const desk = await counter(clerkOf(shop(), { model: scriptedModel(({ userText }) => `${userText} ${++replies}`) }));
  const first = await desk.run('one', { threadId: 't' });
  const last = await desk.run('two', { threadId: 't' });
  const rerun = (body) => desk.send('ada', 'POST', '/api/threads/t/replay', body);
  const said = async () => (await desk.runtime.messages('t')).map(({ content }) => content);
  const { input } = await desk.settled(await rerun());
  expect(input).toMatchObject({ thread_id: 't', source_run_id: last.id, messages: { length: 3 } });
  expect(await said()).toEqual(['one', 'one 1', 'two', 'two 3']);
  await desk.settled(await rerun({ source_run_id: first.id }));
  expect(await said()).toEqual(['one', 'one 4']);
  expect((await rerun({ source_run_id: (await desk.run('elsewhere')).id })).body.code).toBe('RUN_NOT_REPLAYABLE');
});
