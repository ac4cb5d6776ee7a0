import { app, flow } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { graph, node } from '../harness/graphs.ts';
import { serve } from '../harness/server.ts';
import { answer, Client, eventsIn, linesOf } from './client.ts';
import { createGate, pausing, refusal } from './desk.ts';

/** Serves one flow, whose model repeats its prompt and stops at the gate before the word "PAUSE". */
async function served(form, wrap = (model) => model) {
  const gate = createGate();
  const model = wrap(
    pausing(
      scriptedModel(({ userText }) => userText, { chunkDelayMs: 0 }),
      gate,
    ),
  );
  const { url, api, runtime, ...server } = await serve(app({ flows: [flow({ name: 'f', model, ...form })] }));
  const token = await server.token('ada');
  const newClient = () => new Client({ origin: url, agent: 'f', token, threadId: 't' });
  return {
    gate,
    newClient,
    client: newClient(),
    post: (body) => api('POST', '/api/agents/f/agui', { token, body }),
    cancel: (runId) => api('POST', `/api/runs/${runId}/cancel`, { token }),
    stored: async () => linesOf(await runtime.messages('t')),
  };
}

const llm = (key, prompt, more = {}) => node(key, 'llm', { prompt, ...more });
const fork = (...branches) =>
  graph(
    [node('go', 'noop'), ...branches],
    branches.map(({ key }) => `go>${key}`),
  );
const REVIEW = {
  interrupt_id: 'ok',
  reason: 'review',
  message: 'Send {{ message }}?',
  response_schema: { type: 'object', required: ['send'] },
  metadata: { desk: 7 },
};
const ask = node('ask', 'interrupt', REVIEW);
const byName = (payload, status = 'resolved') => [{ interruptId: 'ok', status, payload }];

test('two nodes stream at once, also to a client that comes late, and the thread goes on from them', async () => {
  const { client, newClient, gate, stored } = await served({
    graph: fork(llm('a', 'Left {{ message }} PAUSE done'), llm('b', 'Right {{ message }} PAUSE done')),
  });
  client.type('one').begin({ runId: 'r' });
  const late = newClient();
  await Promise.all([client.sees('Left one'), client.sees('Right one')]);
  late.watch('r');
  await Promise.all([late.sees('Left one'), late.sees('Right one')]);
  gate.open();
  const [{ of, result }] = await Promise.all([client.finish(), late.finish()]);
  const stepsOf = (type) => of(type).map(({ stepName }) => stepName);
  expect(stepsOf('STEP_STARTED').sort()).toEqual(['a', 'a/turn-1', 'b', 'b/turn-1', 'go']);
  expect(stepsOf('STEP_FINISHED').sort()).toEqual(stepsOf('STEP_STARTED').sort());
  expect(result).toEqual({ a: { message: 'Left one PAUSE done' }, b: { message: 'Right one PAUSE done' } });
  const turn = (word) => [`user: ${word}`, `assistant: Left ${word} PAUSE done`, `assistant: Right ${word} PAUSE done`];
  for (const { lines } of [client, late]) expect(lines.sort()).toEqual(turn('one').sort());

  // As if the second branch had spoken first.
  client.setMessages([
    client.messages[0],
    ...client.messages.slice(1).sort((one) => (/Right/.test(one.content) ? -1 : 1)),
  ]);
  await client.say('two');
  expect(await stored()).toEqual([...turn('one'), ...turn('two')]);
});

test('a reply that breaks off is taken back, and the branch beside it keeps its words', async () => {
  const breaking = createGate();
  const breaks = (model) => ({
    ...model,
    async doStream(call) {
      const transform = async (part, controller) => {
        if (!part.delta?.startsWith('BREAK')) return controller.enqueue(part);
        await breaking.pass(call.abortSignal);
        controller.error(new Error('The line is dead.'));
      };
      return { stream: (await model.doStream(call)).stream.pipeThrough(new TransformStream({ transform })) };
    },
  });
  const nodes = [node('go', 'noop'), llm('a', 'Kept PAUSE whole'), llm('b', 'Lost BREAK', { retry: { attempts: 1 } })];
  const edges = ['go>a', 'go>b', { from: 'b', to: 'mend', on: 'error' }];
  const { client, gate } = await served({ graph: graph([...nodes, llm('mend', 'Sorry')], edges) }, breaks);
  client.type('go').begin();
  await Promise.all([client.sees('Kept'), client.sees('Lost')]);
  breaking.open();
  await client.sees('Sorry');
  expect(client.lines).toContain('assistant: Kept ');
  gate.open();
  await client.finish();
  expect(client.lines).toEqual(['user: go', 'assistant: Kept PAUSE whole', 'assistant: Sorry']);
});

test("a flow's output is its last reply, and JSON for other nodes is not shown", async () => {
  const classify = llm('classify', '{"label":"{{ message }}"}', { output_schema: { type: 'object' } });
  const { client, newClient, stored } = await served({
    graph: graph([classify], [], { output: 'Filed under {{ steps.classify.label }}.' }),
  });
  const lines = ['user: billing', 'assistant: Filed under billing.'];
  expect((await client.say('billing', { runId: 'r' })).result).toBe('Filed under billing.');
  expect([client.lines, await stored()]).toEqual([lines, lines]);
  await client.send({ runId: 'r' });
  const watcher = newClient().watch('r');
  await watcher.finish();
  expect([client.lines, watcher.lines]).toEqual([lines, lines]);
});

test('a sleeping flow keeps its stream open, and a cancel ends its branches', async () => {
  const { client, cancel } = await served({
    graph: fork(node('nap', 'sleep', { duration_ms: 3_600_000 }), llm('a', 'Half PAUSE never')),
  });
  client.type('go').begin({ runId: 'r' });
  await client.sees('Half');
  await cancel('r');
  expect((await client.finish()).outcome).toBe('cancelled');

  const short = await served({ graph: graph([node('nap', 'sleep', { duration_ms: 30 }), llm('a', 'Awake')]) });
  await short.client.say('go');
  expect(short.client.lines).toEqual(['user: go', 'assistant: Awake']);
});

test('a question is raised as it is declared, and its answer is held to the schema', async () => {
  const { client, post } = await served({ graph: graph([ask, llm('say', 'Sent: {{ steps.ask.send }}')]) });
  const { last } = await client.say('it', { runId: 'r' }, 'interrupt');
  const { reason, response_schema: responseSchema, metadata } = REVIEW;
  expect(last.outcome.interrupts).toEqual([
    { id: expect.any(String), reason, message: 'Send it?', responseSchema, metadata },
  ]);
  const [interrupt] = client.pendingInterrupts;
  expect(await post({ runId: 'r', resume: [answer(interrupt, {})] })).toMatchObject({ status: 400 });
  await client.send({ resume: [answer(interrupt, { send: true })] });
  expect(client.lines).toEqual(['user: it', 'assistant: Sent: true']);
});

test.for([
  ['resolved', { runId: 'r' }],
  ['cancelled', { runId: 'new', threadId: 't' }],
])('a question is %s by its declared id, once', async ([status, names]) => {
  const { client, post } = await served({ graph: graph([ask]) });
  await client.say('it', { runId: 'r' }, 'interrupt');
  for (const _twice of [1, 2]) {
    const { text } = await post({ ...names, resume: byName({ send: 1 }, status) });
    expect(eventsIn(text).at(-1)).toMatchObject({ outcome: { type: 'success' }, result: { send: 1 } });
  }
  const other = status === 'resolved' ? 'cancelled' : 'resolved';
  for (const resume of [byName({ send: 2 }, status), byName({ send: 1 }, other), byName(undefined, 'cancelled')]) {
    expect(await post({ ...names, resume })).toMatchObject(refusal(409, 'INTERRUPT_ALREADY_RESOLVED'));
  }
});

test('a declared id answers neither several questions, nor the next round when it is sent twice', async () => {
  const many = await served({ graph: graph([node('each', 'map', { items: '[1, 2]', graph: graph([ask]) })]) });
  await many.client.say('it', { runId: 'r' }, 'interrupt');
  const resume = byName({ send: false });
  expect((await many.post({ runId: 'r', resume })).body.message).toContain('several open interrupts');
  await many.client.send({ resume: many.client.pendingInterrupts.map((each) => answer(each, { send: true })) });

  const until = 'steps.ask.send';
  const { client, post } = await served({ graph: graph([node('again', 'loop', { until, graph: graph([ask]) })]) });
  await client.say('it', { runId: 'r' }, 'interrupt');
  const outcomeOf = async (resume) => eventsIn((await post({ runId: 'r', resume })).text).at(-1).outcome;
  const second = await outcomeOf(resume);
  expect(second.interrupts[0].id).not.toBe(client.pendingInterrupts[0].id);
  expect(await outcomeOf(resume)).toEqual(second);
  expect(await outcomeOf(byName({ send: true }))).toEqual({ type: 'success' });
});

test("a node's approval names its tool and no call of a model", async () => {
  const { client } = await served({
    steps: (start) => start.step('price', () => ({ cents: 5 })).step('pay', { approval: true, run: () => 'Paid.' }),
  });
  const { last } = await client.say('go', {}, 'interrupt');
  expect(last.outcome.interrupts).toMatchObject([
    { reason: 'tool_call', metadata: { tool: 'f.pay', input: { cents: 5 } } },
  ]);
  expect(last.outcome.interrupts[0]).not.toHaveProperty('toolCallId');
  await client.approve();
  expect(client.lines).toEqual(['user: go', 'assistant: Paid.']);
});
