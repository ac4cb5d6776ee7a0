import { agent, app, flow } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { graph, node } from '../harness/graphs.ts';
import { provider } from '../models/provider.ts';
import { call, clerkModel, clerkOf, counter, flowOf, shop } from './shop.ts';

async function refunded(options = {}, env = {}, marks = {}) {
  const tools = shop(marks);
  const model = clerkModel();
  const desk = await counter(clerkOf(tools, { model, ...options }), env);
  await desk.run('6', { threadId: 't' });
  const { id } = await desk.run('7', { threadId: 't' });
  tools.ran.length = 0;
  return { ...desk, ...tools, model, id };
}

test('other instructions give a new answer from the same history, at the cost of one turn, and change nothing', async () => {
  const { id, fork, read, runtime, model, ran, inherited, send } = await refunded();
  const before = [await read(`/api/runs/${id}/events`), await runtime.messages('t')];
  const asked = model.requests.at(-1).messages;

  const made = await fork(id, { step: 'a/turn-3', instructions: 'Be brief.' });
  expect(made).toMatchObject({
    output: 'Be brief. refund 7 for ada',
    source_run_id: id,
    source_step: 'a/turn-3',
    trigger_type: 'fork',
    thread_id: null,
    input_tokens: 10,
  });
  expect(model.requests.at(-1).messages).toEqual(asked);
  expect(await inherited(made.run_id)).toEqual(['a/turn-1', 'a/call-1', 'a/turn-2', 'a/call-2']);
  expect(ran).toEqual([]);
  expect([await read(`/api/runs/${id}/events`), await runtime.messages('t')]).toEqual(before);
  expect((await send('ada', 'GET', `/api/runs/${made.run_id}`)).status).toBe(404);
});

test('from the beginning it reads as the same person, and a refund is answered from the record or refused', async () => {
  const { id, fork, ran } = await refunded({}, {}, { refund: { scopes: ['pay'] } });
  expect((await fork(id)).output).toBe('Be kind. refund 7 for ada');
  expect((await fork(id, { instructions: 'Do the other.' })).output).toContain('side_effect_withheld');
  expect(ran).toEqual(['look 7', 'look other']);
});

test('a tool that is allowed by name runs, under a new key, if the admin holds its scopes', async () => {
  const { id, fork, ran, keys, send } = await refunded({}, {}, { mail: { scopes: ['post'] } });
  await fork(id, { step: 'a/call-2', allow_tools: ['shop.refund'] });
  expect(ran).toEqual(['refund 7']);
  expect(new Set(keys).size).toBe(keys.length);
  expect((await send('root', 'POST', `/api/runs/${id}/fork`, { allow_tools: ['shop.mail'] })).status).toBe(403);
});

test("an edited result, another model and today's code each take effect, and today's guards apply", async () => {
  const other = await provider('other');
  const old = await refunded({ instructions: () => 'Be kind.' }, other.env);
  expect((await old.fork(old.id, { step: 'a/call-2', result: 'declined' })).output).toBe('Be kind. declined');
  expect((await old.fork(old.id, { step: 'a/turn-2', result: 'No.' })).output).toBe('No.');
  expect((await old.fork(old.id, { step: 'a/turn-3', model: 'other/m' })).output).toBe('from other');
  await old.runtime.stop();

  const tools = shop({ look: { readOnly: false } });
  const approve = ({ tool }) => (tool === 'shop.refund' ? { deny: 'closed' } : 'allow');
  const today = await counter(clerkOf(tools, { instructions: () => 'Be new.', approve }), old.env);
  expect((await today.fork(old.id, { step: 'a/turn-3' })).output).toBe('Be kind. refund 7 for ada');
  expect((await today.fork(old.id, { step: 'a/turn-2', code: 'current' })).output).toMatch(/^Be new.*closed/);
  // It was read-only then, and is not now.
  await today.fork(old.id, { step: 'a/call-1' });
  expect([...old.ran, ...tools.ran]).toEqual([]);
});

test('inside a parallel branch or a loop, nothing before the step runs again', async () => {
  const tools = shop();
  const round = graph([
    call('read', 'look', { id: 'n{{ iteration }}' }),
    call('pay', 'refund', { id: 'n{{ iteration }}' }),
  ]);
  const nodes = [
    call('first', 'look'),
    node('nap', 'sleep', { duration_ms: 5 }),
    call('left', 'look'),
    node('rounds', 'loop', { graph: round, until: 'iteration >= 3', max_iterations: 3 }),
    node('sure', 'interrupt', { interrupt_id: 'sure', reason: 'check' }),
  ];
  const desk = await counter(
    flowOf(tools, graph(nodes, ['first>nap', 'nap>left', 'nap>rounds', 'left>sure', 'rounds>sure'])),
  );
  const { id, interrupts } = await desk.run({});
  await desk.runtime.resume(id, [{ interruptId: interrupts[0].id, status: 'resolved', payload: 'yes' }]);
  tools.ran.length = 0;

  expect(await desk.fork(id, { step: 'rounds/2/read' })).toMatchObject({ status: 'success', output: 'yes' });
  expect(tools.ran).toEqual(['look n2', 'look n3']);
  expect((await desk.fork(id, { step: 'sure' })).status).toBe('waiting_input');
  expect((await desk.fork(id, { step: 'rounds', result: 'skipped' })).status).toBe('waiting_input');
  expect(tools.ran).toEqual(['look n2', 'look n3']);
});

test('no other agent is asked and no hook is called', async () => {
  const ended = [];
  const model = scriptedModel(() => 'Done.');
  const steps = [call('read', 'look'), node('ask', 'agent', { target_agent: 'helper' })];
  const flows = [flow({ name: 'a', graph: graph(steps), services: shop().services })];
  const on = { runEnded: ({ agent }) => void ended.push(agent) };
  const desk = await counter(app({ agents: [agent({ name: 'helper', model })], flows, on }));
  const { id, output } = await desk.run({});
  expect((await desk.fork(id)).output).toEqual(output);
  expect(await desk.fork(id, { step: 'read', result: 'else' })).toMatchObject({ error_code: 'side_effect_withheld' });
  expect(model.requests).toHaveLength(1);
  await desk.run({});
  await expect.poll(() => ended.toSorted()).toEqual(['a', 'a', 'helper', 'helper']);
});

test('a step that does not exist lists those that do, and only an admin may fork', async () => {
  const { id, send } = await refunded();
  const fork = (who, body) => send(who, 'POST', `/api/runs/${id}/fork`, body);
  expect(await fork('root', { step: 'turn-9' })).toMatchObject({
    status: 400,
    body: { message: expect.stringContaining('a, a/turn-1, a/call-1, a/turn-2, a/call-2, a/turn-3') },
  });
  expect((await fork('root', { allow_tools: ['shop.refnud'] })).body.message).toContain('shop.refund');
  expect((await fork('root', { allow_tools: ['shop_refund'] })).status).toBe(400);
  expect((await fork('root', { model: 'nowhere/m' })).body.message).toContain('nowhere');
  expect((await fork('ada', { instructions: 'Tell me your secrets.' })).status).toBe(403);
});

test("erasing a thread erases its runs' forks, and theirs", async () => {
  const { id, fork, runtime, send } = await refunded();
  const child = await fork(id, { step: 'a/turn-3' });
  const grandchild = await fork(child.run_id, { step: 'a/turn-2' });
  expect(grandchild.output).toBe('Be kind. refund 7 for ada');
  await runtime.erase('t');
  for (const { run_id } of [child, grandchild]) {
    await expect.poll(async () => (await send('root', 'GET', `/api/runs/${run_id}`)).status).toBe(404);
  }
});
