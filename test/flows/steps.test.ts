import { agent, app, flow, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { open } from '../harness/server.ts';

async function opened(steps, options = {}, env = undefined) {
  const { runtime, env: settings } = await open(app({ flows: [flow({ name: 'f', steps, ...options })] }), { env });
  return { runtime, env: settings };
}

const ran = async (steps, input = {}, options = {}) => (await opened(steps, options)).runtime.run('f', input);

const answer = (runtime, { id, interrupts }, payload, options = undefined) =>
  runtime.resume(id, [{ interruptId: interrupts[0].id, status: 'resolved', payload }], options);

const fails = (message) => () => Promise.reject(new Error(message));
const untilAborted = (_input, { signal }) =>
  new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));

/** Gives a function that lets nobody through until `count` have called it. */
function meeting(count) {
  let resolve = (_nothing) => {};
  const promise = new Promise((given) => {
    resolve = given;
  });
  let arrived = 0;
  return () => {
    if (++arrived === count) resolve(undefined);
    return promise;
  };
}

describe('branches', () => {
  test('a step gets the output of the one above, and can read the input and every step before it', async () => {
    const { output } = await ran(
      (start) =>
        start
          .step('a', ({ n }) => n + 1)
          .step('b', () => {})
          .step('c', (nothing, { input, steps }) => ({ nothing, input, steps: { ...steps } })),
      { n: 1 },
    );
    expect(output).toEqual({ nothing: null, input: { n: 1 }, steps: { a: 2, b: null } });
  });

  test('branches run at the same time, and their join gets each output by key', async () => {
    const meet = meeting(2);
    const branch = (add) => ({ after: 'start', run: ({ n }) => meet().then(() => n + add) });
    const { output } = await ran(
      (start) =>
        start
          .step('left', branch(1))
          .step('right', branch(2))
          .step('join', { after: ['left', 'right'], run: (both, { steps }) => [both, Object.keys(steps).sort()] }),
      { n: 10 },
    );
    expect(output).toEqual([{ left: 11, right: 12 }, ['left', 'right']]);
  });

  test('a branch not taken is skipped all the way down, and the join runs once', async () => {
    const joins = [];
    const { runtime } = await opened((start) =>
      start
        .step('big', { when: 'input.n > 5', run: () => 'big' })
        .step('bigger', (word) => `${word}ger`)
        .step('small', { after: 'start', when: 'input.n <= 5', run: () => 'small' })
        .step('join', { after: ['bigger', 'small'], run: (taken) => joins.push(taken) }),
    );
    for (const n of [9, 1]) await runtime.run('f', { n });
    expect(joins).toEqual([{ bigger: 'bigger' }, { small: 'small' }]);
  });

  test("a join's condition sees every branch", async () => {
    const { runtime } = await opened((start) =>
      start
        .step('a', ({ a }) => a)
        .step('b', { after: 'start', run: ({ b }) => b })
        .step('both', { after: ['a', 'b'], when: 'steps.a && incoming.b', run: (given) => given }),
    );
    expect((await runtime.run('f', { a: true, b: true })).output).toEqual({ a: true, b: true });
    expect(await runtime.run('f', { a: true, b: false })).toMatchObject({ status: 'success', output: null });
  });

  test('several ends give their outputs by key, however many ran', async () => {
    const ends = (when) => (start) => start.step('a', () => 1).step('b', { after: 'start', when, run: () => 2 });
    expect((await ran(ends(undefined))).output).toEqual({ a: 1, b: 2 });
    expect((await ran(ends('false'))).output).toEqual({ a: 1 });
  });
});

describe('failures', () => {
  test('a failure ends the flow and names its step', async () => {
    const result = await ran((start) => start.step('pay', fails('No funds.')).step('thank', () => 'Thanks.'));
    expect(result).toMatchObject({ status: 'failed', error: { code: 'tool_error', message: 'pay: No funds.' } });
  });

  test('a step on its error runs instead of those after it', async () => {
    const { output } = await ran((start) =>
      start
        .step('pay', fails('No funds.'))
        .step('thank', () => 'Thanks.')
        .step('sorry', { onError: 'pay', run: ({ error }, { errors }) => [error.message, errors.pay.code] }),
    );
    expect(output).toEqual({ sorry: ['No funds.', 'tool_error'] });
  });

  test('a step is tried again with the same key, and one that hangs times out', async () => {
    const keys = [];
    const flaky = (_input, { idempotencyKey }) => (keys.push(idempotencyKey) < 3 ? fails('Busy.')() : 'ok');
    const { output } = await ran((start) =>
      start
        .step('flaky', { idempotent: true, retry: { attempts: 3, delayMs: 1 }, run: flaky })
        .step('hang', { readOnly: true, timeoutMs: 20, run: untilAborted })
        .step('late', { onError: 'hang', run: ({ error }, { steps }) => [steps.flaky, error.code] }),
    );
    expect(output).toEqual({ late: ['ok', 'timeout'] });
    expect(keys).toEqual([keys[0], keys[0], keys[0]]);
  });
});

describe('guards', () => {
  test('a function waits for approval, and needs its scopes', async () => {
    const paid = [];
    const { runtime } = await opened((start) =>
      start.step('pay', {
        scopes: ['pay'],
        approval: (_given, { input }) => input.cents > 100,
        output: z.object({ id: z.number() }),
        run: ({ cents }) => ({ id: paid.push(cents), card: 'hidden' }),
      }),
    );
    expect((await runtime.run('f', { cents: 1 }, { principal: { id: 'ada' } })).error.code).toBe('missing_scopes');
    expect((await runtime.run('f', { cents: 2 })).output).toEqual({ id: 1 });
    const denied = await answer(runtime, await runtime.run('f', { cents: 300 }), { approved: false });
    const approved = await answer(runtime, await runtime.run('f', { cents: 400 }), { approved: true });
    expect([denied.error.code, approved.status, paid]).toEqual(['approval_denied', 'success', [2, 400]]);
  });

  test("a service's tool gets its arguments from templates, with their types, and checks them", async () => {
    const add = tool({ input: z.object({ a: z.number(), b: z.number() }), run: ({ a, b }) => a + b });
    const math = service({ name: 'math', tools: { add } });
    const { runtime } = await opened((start) =>
      start.tool('sum', { service: math, tool: 'add', input: { a: '{{ input.a }}', b: 2 } }),
    );
    expect((await runtime.run('f', { a: 1 })).output).toBe(3);
    expect((await runtime.run('f', { a: 'one' })).error.code).toBe('invalid_input');
  });
});

describe('models', () => {
  test("each llm step has its own model or the flow's, and its output is parsed", async () => {
    const writer = scriptedModel(({ userText }) => `On ${userText}`);
    const judge = scriptedModel([{ output: { score: 'high' } }, { output: { score: 9 } }]);
    const output = z.object({ score: z.number(), by: z.string().default('judge') });
    const result = await ran(
      (start) =>
        start
          .llm('write', { prompt: '{{ input.topic }}', instructions: 'Be brief.' })
          .llm('rate', { prompt: 'Rate: {{ steps.write.message }}', model: judge, output }),
      { topic: 'owls' },
      { model: writer },
    );
    expect(result.output).toEqual({ score: 9, by: 'judge' });
    expect([writer.requests[0].system, judge.requests[0].userText]).toEqual(['Be brief.', 'Rate: On owls']);
  });

  test('an llm step with no prompt is shown what comes in, also through a join with a condition', async () => {
    const model = scriptedModel(({ userText }) => userText);
    const { output } = await ran((start) =>
      start
        .step('a', () => 1)
        .step('b', { after: 'start', run: () => 2 })
        .llm('say', { after: ['a', 'b'], when: 'true', model }),
    );
    expect(JSON.parse(output.message)).toEqual({ a: 1, b: 2 });
  });
});

describe('waits', () => {
  test('branches that ended before a question do not run again in the process that gets the answer', async () => {
    const calls = [];
    const steps = (start) =>
      start
        .step('a', () => calls.push('a'))
        .step('b', { after: 'start', run: () => calls.push('b') })
        .ask('ok', { after: 'start', message: 'Send {{ input.to }}?', answer: z.object({ yes: z.boolean() }) })
        .step('end', { after: ['a', 'b', 'ok'], run: ({ ok }) => ok });
    const first = await opened(steps);
    const waiting = await first.runtime.run('f', { to: 'Ada' });
    expect(waiting).toMatchObject({ status: 'waiting_input', interrupts: [{ message: 'Send Ada?' }] });
    await first.runtime.stop();
    const { runtime } = await opened(steps, {}, first.env);
    await expect(answer(runtime, waiting, { yes: 'sure' })).rejects.toMatchObject({ code: 'VALIDATION_FAILED' });
    expect((await answer(runtime, waiting, { yes: true })).output).toEqual({ yes: true });
    expect(calls.sort()).toEqual(['a', 'b']);
  });

  test('a waiting run ends on the steps that it began with', async () => {
    const asking = (start) => start.step('pay', { approval: true, run: () => 'paid' });
    const first = await opened(asking);
    const waiting = await first.runtime.run('f', {});
    await first.runtime.stop();
    const { runtime } = await opened((start) => asking(start).step('added', () => 'new'), {}, first.env);
    expect((await answer(runtime, waiting, { approved: true })).output).toBe('paid');
  });

  test('a question that nobody answers takes its error edge, and one that is cancelled gives null', async () => {
    const asking = (timeoutMs) => (start) =>
      start
        .ask('ok', { message: 'Well?', timeoutMs })
        .step('got', (given) => [given])
        .step('late', { onError: 'ok', run: ({ error }) => error.code });
    const hasty = (await opened(asking(10))).runtime;
    const { id } = await hasty.run('f', {});
    await expect.poll(async () => (await hasty.get(id)).output, { timeout: 20_000 }).toEqual({ late: 'timeout' });
    const { runtime } = await opened(asking(undefined));
    const waiting = await runtime.run('f', {});
    const cancelled = await runtime.resume(waiting.id, [
      { interruptId: waiting.interrupts[0].id, status: 'cancelled' },
    ]);
    expect(cancelled.output).toEqual({ got: [null] });
  });

  test('a sleep and a pause before a retry are taken up by the next process', async () => {
    const failed = meeting(2);
    const steps = (run) => (start) =>
      start
        .sleep('nap', { ms: 300 })
        .step('flaky', { after: 'start', readOnly: true, retry: { attempts: 9, delayMs: 300 }, run });
    const first = await opened(steps(() => failed().then(fails('Busy.'))));
    const running = first.runtime.run('f', { n: 1 }, { runId: 'r' });
    await failed();
    await Promise.all([first.runtime.stop(), running]);
    const { runtime } = await opened(
      steps(() => 'ok'),
      {},
      first.env,
    );
    await expect
      .poll(async () => (await runtime.get('r')).output, { timeout: 20_000 })
      .toEqual({ nap: { n: 1 }, flaky: 'ok' });
  });

  test('a sleep hands on its input, and not before its time', async () => {
    const { output } = await ran((start) =>
      start
        .step('when', () => new Date(Date.now() + 50))
        .sleep('until', { until: '{{ incoming }}' })
        .sleep('more', { ms: 5 })
        .step('woke', (due) => Date.now() >= Date.parse(due)),
    );
    expect(output).toBe(true);
  });
});

describe('maps and loops', () => {
  test('a map keeps its order and its concurrency, and its steps read what is around them', async () => {
    const meet = meeting(2);
    let [running, most] = [0, 0];
    const scale = async (n, { index, steps }) => {
      most = Math.max(most, ++running);
      await meet();
      running--;
      return [index, n * steps.factor];
    };
    const { output } = await ran(
      (start) =>
        start
          .step('factor', () => 10)
          .map('each', { items: 'input.list', concurrency: 2, steps: (each) => each.step('scale', scale) }),
      { list: [1, 2, 3, 4] },
    );
    expect(output).toEqual([
      [0, 10],
      [1, 20],
      [2, 30],
      [3, 40],
    ]);
    expect(most).toBe(2);
  });

  test('a failed item fails the map, unless failures are collected', async () => {
    const halves = (collectFailures) => (start) =>
      start
        .step('list', ({ list }) => list)
        .map('each', { collectFailures, steps: (each) => each.step('half', (n) => (n % 2 ? fails('Odd.')() : n / 2)) });
    expect((await ran(halves(false), { list: [2, 3] })).error.message).toBe('each/1/half: Odd.');
    expect((await ran(halves(true), { list: [2, 3, 4] })).output).toMatchObject({
      results: [1, 2],
      failures: [{ index: 1, item: 3, error: { code: 'tool_error' } }],
    });
    expect((await ran(halves(false), { list: [] })).output).toEqual([]);
  });

  test('maps nest, and each body may branch from its own start', async () => {
    const both = (start, key) => start.step(`${key}1`, (n) => n).step(`${key}2`, { after: 'start', run: (n) => -n });
    const { output } = await ran(
      (start) =>
        start
          .step('other', () => 0)
          .map('rows', {
            after: 'start',
            items: 'input.rows',
            steps: (row) => row.map('cells', { steps: (cell) => both(cell, 'c') }),
          }),
      { rows: [[1], [2]] },
    );
    expect(output).toEqual({ other: 0, rows: [[{ c1: 1, c2: -1 }], [{ c1: 2, c2: -2 }]] });
  });

  test('a loop tries again with the feedback of the round before, a bounded number of times', async () => {
    const model = scriptedModel(({ userText }) => userText);
    const revising = (maxIterations, onExhausted) => (start) =>
      start.loop('revise', {
        until: 'steps.check.rounds == 3',
        maxIterations,
        onExhausted,
        steps: (round) =>
          round
            .llm('draft', { model, prompt: 'Draft {{ iteration }}{{ previous.check.feedback }}' })
            .step('check', ({ message }, { previous }) => ({
              message,
              feedback: ', shorter',
              rounds: (previous.check?.rounds ?? 0) + 1,
            })),
      });
    expect((await ran(revising(5))).output.message).toBe('Draft 3, shorter');
    expect((await ran(revising(2))).error.code).toBe('max_iterations');
    expect((await ran(revising(1, 'continue'))).output.message).toBe('Draft 1');
  });

  test('a map that outlasts its timeout is stopped', async () => {
    const steps = (each) => each.step('hang', { readOnly: true, run: untilAborted });
    expect((await ran((start) => start.map('each', { items: '[1, 2]', timeoutMs: 20, steps }))).error.code).toBe(
      'timeout',
    );
  });
});

describe('a flow that is called', () => {
  const review = flow({
    name: 'review',
    description: 'Reviews a text.',
    scopes: ['review'],
    input: z.object({ text: z.string(), tone: z.string().default('kind') }),
    model: scriptedModel(({ userText }) => ({ output: { note: userText } })),
    steps: (start) =>
      start
        .llm('note', {
          prompt: '{{ input.tone }}: {{ input.text }}',
          output: z.object({ note: z.string().toUpperCase() }),
        })
        .step('file', {
          approval: ({ note }) => note.includes('SECRET'),
          run: ({ note }, { input }) => `${note} (${input.tone})`,
        }),
  });

  test('by a flow brings its input schema, model, code, scopes and approvals', async () => {
    const { runtime } = await opened(
      (start) => start.flow('sub', { flow: review, input: { text: '{{ input.text }}' } }),
      { model: scriptedModel(['Not me.']) },
    );
    expect((await runtime.run('f', { text: 'hi' })).output).toBe('KIND: HI (kind)');
    expect((await answer(runtime, await runtime.run('f', { text: 'secret' }), { approved: true })).output).toBe(
      'KIND: SECRET (kind)',
    );
    expect((await runtime.run('f', { text: 1 })).error.code).toBe('invalid_input');
    expect((await runtime.run('f', { text: 'hi' }, { principal: { id: 'ada' } })).error.code).toBe('missing_scopes');
    await expect(runtime.run('review', { text: 'hi' })).rejects.toMatchObject({ code: 'AGENT_NOT_FOUND' });
  });

  test("by a graph is named, and a graph's llm nodes keep its model", async () => {
    const graphOf = (type, config) => ({ entry_node: 'only', nodes: [{ key: 'only', type, config }] });
    const inner = flow({ name: 'inner', model: scriptedModel(['Inner.']), graph: graphOf('llm', {}) });
    const { runtime } = await open(
      app({ flows: [flow({ name: 'outer', graph: graphOf('flow', { flow: 'inner' }) }), inner] }),
    );
    expect((await runtime.run('outer', 'Hello.')).output).toEqual({ message: 'Inner.' });
  });

  test("by an agent is a tool, whose own calls pass the agent's hook", async () => {
    const calls = (input) => ({ toolCalls: [{ name: 'flow_review', input }] });
    const model = scriptedModel([calls({ txet: 'hi' }), calls({ text: 'secret' }), 'Done.']);
    const seen = [];
    const editor = agent({ name: 'editor', model, flows: [review], approve: ({ tool: name }) => void seen.push(name) });
    const { runtime } = await open(app({ agents: [editor] }));
    const waiting = await runtime.run('editor', 'Go.', { threadId: 't' });
    expect((await answer(runtime, waiting, { approved: true })).output).toBe('Done.');
    expect(model.requests.slice(1).map(({ toolResults }) => toolResults[0].value)).toMatchObject([
      { code: 'invalid_input' },
      'KIND: SECRET (kind)',
    ]);
    expect(seen).toEqual(['flow.review', 'review.file']);
    expect((await runtime.messages('t')).map(({ role }) => role)).toEqual([
      'user',
      'assistant',
      'tool',
      'assistant',
      'tool',
      'assistant',
    ]);
  });

  test("with an approver's edit has the edit checked before the approval is spent", async () => {
    const model = scriptedModel([{ toolCalls: [{ name: 'flow_review', input: { text: 'hi' } }] }, 'Done.']);
    const approve = ({ tool: name }) => (name === 'flow.review' ? 'ask' : 'allow');
    const { runtime } = await open(app({ agents: [agent({ name: 'editor', model, flows: [review], approve })] }));
    const waiting = await runtime.run('editor', 'Go.');
    await expect(answer(runtime, waiting, { approved: true, input: { text: 1 } })).rejects.toMatchObject({
      code: 'VALIDATION_FAILED',
    });
    await answer(runtime, waiting, { approved: true, input: { text: 'ho' } });
    expect(model.requests[1].toolResults[0].value).toBe('KIND: HO (kind)');
  });
});
