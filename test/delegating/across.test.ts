import { agent, app, flow } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { answer, Client } from '../agui/client.ts';
import { open, serve } from '../harness/server.ts';
import { approve, delegate, echo, inTurns, openBank, pay, rowsOf, stuck } from './office.ts';

const passing = (name, to) => agent({ name, model: inTurns([delegate('Pay 500', to)]), delegates: [to] });

/** lead → middle → teller, who needs an approval. */
async function serveChain(toolOptions = {}) {
  const { bank, paid } = openBank(toolOptions);
  const teller = agent({ name: 'teller', model: inTurns([pay(500)]), services: [bank] });
  const served = await serve(app({ agents: [passing('lead', 'middle'), passing('middle', 'teller'), teller] }));
  const token = await served.token('ada');
  const connect = () => new Client({ origin: served.url, agent: 'lead', token, threadId: 't' });
  return { ...served, paid, teller, connect, ada: (method, path, body) => served.api(method, path, { token, body }) };
}

test("a grandchild's progress and approval reach the AG-UI stream, and it goes on from its pause", async () => {
  const { connect, paid, teller, runtime } = await serveChain();
  const client = connect();
  const asked = await client.say('Go.', {}, 'interrupt');
  const [middle, inner] = asked.of('SUBAGENT_STARTED');
  const [interrupt] = client.pendingInterrupts;
  expect(middle).toMatchObject({ name: 'middle', parentToolCallId: asked.of('TOOL_CALL_START')[0].toolCallId });
  expect(inner).toMatchObject({ name: 'teller', parentSubagentRunId: middle.subagentRunId });
  expect(asked.of('TOOL_CALL_START').at(-1)).toMatchObject({
    toolCallName: 'bank_pay',
    subagentRunId: inner.subagentRunId,
  });
  expect(asked.of('SUBAGENT_FINISHED').at(-1).outcome).toEqual({ type: 'suspended', interruptIds: [interrupt.id] });
  expect(interrupt).toMatchObject({
    reason: 'tool_call',
    subagentRunId: middle.subagentRunId,
    metadata: { tool: 'bank.pay', input: { amount: 500 }, askedBy: 'middle' },
  });

  const done = await client.approve();
  const ids = [middle.subagentRunId, inner.subagentRunId];
  expect(done.of('SUBAGENT_STARTED').map(({ subagentRunId }) => subagentRunId)).toEqual(ids);
  expect(done.of('TEXT_MESSAGE_CONTENT').map(({ subagentRunId }) => subagentRunId)).toEqual([
    ids[1],
    ids[0],
    undefined,
  ]);
  expect([done.result, paid, teller.model.requests.length]).toEqual(['paid 500', [500], 2]);

  // The client resends what the sub-agents said.
  await client.say('Thanks.');
  const roles = (await runtime.messages('t', { principal: { id: 'ada' } })).map(({ role }) => role);
  expect(roles.join()).toBe('user,assistant,tool,assistant,user,assistant');
  const replayed = await connect().watch(asked.runId).finish();
  expect(replayed.of('SUBAGENT_FINISHED').map(({ result }) => result)).toEqual(['paid 500', 'paid 500']);
});

test('over REST an edit is held to the tool that will run, and the approval counts once', async () => {
  const { ada, paid, env } = await serveChain();
  const { run_id } = (await ada('POST', '/api/runs', { agent_code: 'lead', input: { prompt: 'Go.' } })).body.data;
  const detail = async () => (await ada('GET', `/api/runs/${run_id}`)).body.data;
  await expect.poll(detail).toMatchObject({ interrupts: [{ tool: 'bank.pay', asked_by: 'middle' }] });
  expect((await ada('GET', '/api/approvals')).body.data).toMatchObject([{ agent_code: 'teller' }]);
  const [{ id }] = (await detail()).interrupts;
  const edit = (input) =>
    ada('POST', `/api/runs/${run_id}/resume`, {
      resume: [{ interrupt_id: id, status: 'resolved', payload: { approved: true, input } }],
    });
  expect((await edit({ amount: 'half' })).body.data).toMatchObject([{ field: 'resume.0.payload.input.amount' }]);
  await edit({ amount: 250 });
  await expect.poll(detail).toMatchObject({ status: 'success', output: 'paid 250' });
  await ada('GET', '/api/runs');
  expect(paid).toEqual([250]);
  expect(rowsOf(env, 'select agent_code, answered_by from approvals')).toEqual([
    { agent_code: 'teller', answered_by: 'ada' },
  ]);
  expect(rowsOf(env, 'select tool from tool_audit order by 1').map(({ tool }) => tool)).toEqual([
    'bank.pay',
    'delegate',
    'delegate',
  ]);
});

test("an approval that is someone else's stays so across the hop", async () => {
  const { runtime, paid } = await serveChain({ approverScope: 'pay:approve' });
  const ada = { principal: { id: 'ada', scopes: ['pay:approve'] } };
  const { id, interrupts } = await runtime.run('lead', 'Go.', ada);
  await expect(runtime.resume(id, [approve(interrupts[0])], ada)).rejects.toMatchObject({ code: 'AUTH_FORBIDDEN' });
  await runtime.resume(id, [approve(interrupts[0])], { principal: { id: 'bob', scopes: ['pay:approve'] } });
  expect([(await runtime.get(id, ada)).status, paid]).toEqual(['success', [500]]);
});

test("a child's question outlasts a restart, and is answered in the library", async () => {
  const model = inTurns([{ name: 'request_input', input: { prompt: 'Which account?' } }]);
  const office = app({ agents: [passing('lead', 'teller'), agent({ name: 'teller', model, requestInput: true })] });
  const first = await open(office);
  const { id, interrupts } = await first.runtime.run('lead', 'Go.');
  expect(interrupts).toMatchObject([{ reason: 'input_required', message: 'Which account?', askedBy: 'teller' }]);
  await first.runtime.stop();
  const { runtime } = await open(office, { env: first.env });
  expect((await runtime.resume(id, [answer(interrupts[0], 'Savings')])).output).toBe('Savings');
});

test('a cancel reaches every descendant, and the stream closes what they had open', async () => {
  const last = stuck('last');
  const { url, token, runtime } = await serve(
    app({ agents: [passing('lead', 'middle'), passing('middle', 'last'), last.agent] }),
  );
  const client = new Client({ origin: url, agent: 'lead', token: await token('ada') });
  client.type('Go.').begin({ runId: 'r' });
  await client.hears('last/turn-1');
  await runtime.cancel('r', { principal: { id: 'ada' } });
  const stream = await client.finish();
  expect([stream.outcome, stream.of('SUBAGENT_ERROR').at(-1).code]).toEqual(['cancelled', 'cancelled']);
  for (const { subagentRunId } of stream.of('SUBAGENT_STARTED')) {
    await expect
      .poll(() => runtime.get(subagentRunId, { principal: { id: 'ada' } }))
      .toMatchObject({ status: 'cancelled' });
  }
  expect(last.signals.map(({ aborted }) => aborted)).toEqual([true]);
});

test.each(['ended', 'waiting'])(
  'erasing a thread erases the delegations and descendants of a run that has %s',
  async (state) => {
    const { runtime, env, ada } = await serveChain();
    const { id, interrupts } = await runtime.run('lead', 'Go.', { threadId: 't' });
    if (state === 'ended') await runtime.resume(id, [approve(interrupts[0])]);
    const traces = () =>
      rowsOf(env, 'select * from events', 'events.db').filter((row) =>
        /Pay 500|amount":500/.test(Object.values(row).join()),
      );
    expect(traces().length).toBeGreaterThan(3);
    expect(await runtime.erase('t')).toEqual({ erased: true });
    expect(traces()).toEqual([]);
    await ada('GET', '/api/runs');
    const rows = rowsOf(env, 'select input, erased_at from runs union all select input, erased_at from delegations');
    expect(rows).toEqual(Array(5).fill({ input: null, erased_at: expect.any(String) }));
  },
);

test('nodes never collapse, and a group goes on at its quorum and cancels the rest', async () => {
  const [writer, slow] = [echo('writer'), stuck('slow')];
  const late = agent({
    name: 'late',
    model: scriptedModel(() =>
      expect
        .poll(() => slow.signals)
        .toHaveLength(1)
        .then(() => 'Fine.'),
    ),
  });
  const review = flow({
    name: 'review',
    steps: (start) =>
      start
        .agent('draft', { to: writer, input: 'On {{ input.topic }}' })
        .agent('again', { after: 'start', capability: 'writer', input: 'On {{ input.topic }}' })
        .group('panel', { after: 'draft', members: { a: writer, b: 'late', c: slow.agent }, requiredSuccesses: 2 }),
  });
  const { runtime } = await open(app({ agents: [writer, late, slow.agent], flows: [review] }));
  const { output } = await runtime.run('review', { topic: 'tea' });
  expect(output.again).toBe('writer: On tea');
  expect(output.panel.members).toMatchObject([
    { key: 'a', status: 'succeeded', result: 'writer: writer: On tea' },
    { key: 'b', status: 'succeeded', result: 'Fine.' },
    { key: 'c', status: 'cancelled' },
  ]);
  expect(writer.model.requests).toHaveLength(3);
  await expect.poll(() => slow.signals[0].aborted).toBe(true);
});

test('a node that has no route, or passes its deadline, takes its error edge', async () => {
  const slow = stuck('slow');
  const steps = (start) =>
    start
      .agent('lost', { to: 'nobody' })
      .agent('late', { onError: 'lost', to: 'slow', timeoutMs: 50 })
      .step('why', { onError: 'late', run: (_input, { errors }) => [errors.lost.code, errors.late.code] });
  const { runtime } = await open(app({ agents: [slow.agent], flows: [flow({ name: 'try', steps })] }));
  expect((await runtime.run('try', 'Go.')).output).toEqual({ why: ['no_route', 'timeout'] });
});

test("a stream's usage holds its sub-agents' tokens, each in the stream that spent them", async () => {
  const usage = { inputTokens: 10, outputTokens: 1 };
  const after = (call) =>
    scriptedModel(({ toolResults }) =>
      toolResults.length > 0 ? { text: 'Done.', usage } : { toolCalls: [call], usage },
    );
  const boss = (name, to) => agent({ name, model: after(delegate('Pay 500', to)), delegates: [to] });
  const teller = agent({ name: 'teller', model: after(pay(500)), services: [openBank().bank] });
  const { url, token } = await serve(app({ agents: [boss('lead', 'middle'), boss('middle', 'teller'), teller] }));
  const client = new Client({ origin: url, agent: 'lead', token: await token('ada') });
  const streams = [await client.say('Go.', {}, 'interrupt'), await client.approve()];
  expect(streams.map(({ last }) => last.usage)).toMatchObject([[{ totalTokens: 33 }], [{ totalTokens: 33 }]]);
});
