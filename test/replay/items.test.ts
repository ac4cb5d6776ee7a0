import { agent, app, flow, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { graph, node } from '../harness/graphs.ts';
import { call, counter, flowOf, shop } from './shop.ts';

const PEOPLE = { people: ['ann', 'bob', 'cy', 'dee'] };
const typed = (steps) => app({ flows: [flow({ name: 'a', steps })] });
const payAll = (key, items, tool = 'refund', input = { id: '{{ item }}' }) =>
  node(key, 'map', { items, on_error: 'collect', concurrency: 1, graph: graph([call('pay', tool, input)]) });
const answer = (desk, { run_id, id = run_id, interrupts }, payload) =>
  desk.runtime.resume(id, [{ interruptId: interrupts[0].id, status: 'resolved', payload }]);

/** Each item's `pay` is given the same value, and knows its item only from its context. */
function payroll(broken, concurrency) {
  const paid = [];
  const check = async (name) => {
    if (broken.has(name)) throw new Error('down');
    if (name === 'ann') await new Promise((resolve) => setTimeout(resolve, 20));
    return 'ok';
  };
  const each = (item) =>
    item.step('check', { readOnly: true, run: check }).step('pay', (_, { item }) => paid.push(item) && item);
  const served = typed((start) =>
    start
      .map('each', { items: 'input.people', collectFailures: true, concurrency, steps: each })
      .step('same', { readOnly: true, run: () => 'done' })
      .step('count', { readOnly: true, run: (_, { steps }) => steps.each.results }),
  );
  return { paid, served };
}

test.for([1, 4])(
  "with %i at once, no item takes another's record, and what only reads is read again",
  async (concurrency) => {
    const broken = new Set(['ann', 'bob']);
    const { paid, served } = payroll(broken, concurrency);
    const desk = await counter(served);
    const { id } = await desk.run(PEOPLE);
    broken.clear();
    expect((await desk.retry(id)).output).toEqual(PEOPLE.people);
    expect(paid.toSorted()).toEqual(PEOPLE.people);
  },
);

test("a fork at an item's step runs that step and no earlier one", async () => {
  const { paid, served } = payroll(new Set(), 4);
  const desk = await counter(served);
  const { id } = await desk.run(PEOPLE);
  paid.length = 0;
  expect((await desk.fork(id, { step: 'each/0/pay' })).output).toEqual(PEOPLE.people);
  await desk.fork(id, { step: 'each/0/pay', allow_tools: ['a.pay'] });
  expect(paid).toEqual(['ann']);
});

test('in a fork, a function that would read something else is not answered from the record', async () => {
  const desk = await counter(
    typed((start) =>
      start
        .step('price', { readOnly: true, run: () => 10 })
        .step('same', { readOnly: true, run: () => 'ok' })
        .step('charge', (_, { steps }) => `charged ${steps.price}`),
    ),
  );
  const { id } = await desk.run({});
  expect((await desk.fork(id)).output).toBe('charged 10');
  expect((await desk.fork(id, { step: 'price', result: 99 })).error_code).toBe('side_effect_withheld');
});

test('a second map takes up the retried item alone, though the others have moved', async () => {
  const tools = shop();
  const names = (key) => `steps.${key}.results.map(r, r.result.structured_content)`;
  const desk = await counter(
    flowOf(tools, graph([payAll('first', 'input.people'), payAll('second', names('first'), 'mail')])),
  );
  tools.broken.add('refund bob');
  const { id } = await desk.run(PEOPLE);
  tools.broken.clear();
  tools.ran.length = 0;
  expect((await desk.retry(id)).status).toBe('success');
  expect(tools.ran).toEqual(['refund bob', 'mail refund bob for ada']);
});

test('an item whose arguments have changed with its place waits for approval, and shows what had run', async () => {
  const tools = shop();
  const second = payAll('second', 'steps.first.results.map(r, r.result.structured_content)', 'mail', {
    id: 'no {{ index }} {{ item }}',
  });
  const desk = await counter(flowOf(tools, graph([payAll('first', 'input.people'), second])));
  tools.broken.add('refund cy');
  const { id } = await desk.run(PEOPLE);
  tools.broken.clear();
  tools.ran.length = 0;
  expect((await desk.retry(id)).interrupts).toMatchObject([{ message: expect.stringContaining('no 2 refund dee') }]);
  expect(tools.ran).toEqual(['refund cy', 'mail no 2 refund cy for ada']);
});

test('an item that a later round or a later map has made up for is not paid again', async () => {
  const tools = shop();
  const mend = { key: 'mend', type: 'tool', config: { server_code: 'fix', tool_name: 'it', input: {} } };
  const fix = service({
    name: 'fix',
    tools: { it: tool({ input: z.object({}), run: () => tools.broken.clear() ?? 'mended' }) },
  });
  const services = [...tools.services, fix];
  const rounds = node('rounds', 'loop', {
    until: 'iteration == 2',
    graph: graph([payAll('each', 'iteration == 1 ? input.people : ["bob"]'), mend]),
  });
  const again = [payAll('first', 'input.people'), mend, payAll('second', '["bob"]')];
  const [looping, mapping] = await Promise.all(
    [[rounds], again].map((nodes) => counter(flowOf({ services }, graph(nodes)))),
  );

  tools.broken.add('refund bob');
  const looped = await looping.run(PEOPLE);
  expect((await looping.send('ada', 'POST', `/api/runs/${looped.id}/retry`)).body.message).toContain('no failed item');
  tools.broken.add('refund bob');
  const mapped = await mapping.run(PEOPLE);
  tools.ran.length = 0;
  expect((await mapping.retry(mapped.id)).interrupts).toMatchObject([
    { message: expect.stringContaining('an equal call has already run') },
  ]);
  expect(tools.ran).toEqual([]);
});

test('a function that was renamed is not run again unasked, and the steps after it are kept', async () => {
  const ran = [];
  const build = (name, last) =>
    typed((start) =>
      start
        .step(name, () => ran.push('charge') && 1)
        .step('mail', () => ran.push('mail'))
        .step('last', last),
    );
  const old = await counter(build('charge', () => Promise.reject(new Error('down'))));
  const { id } = await old.run({});
  await old.runtime.stop();
  const today = await counter(
    build('bill', () => 'done'),
    old.env,
  );
  const retry = await today.retry(id);
  expect(retry.interrupts).toMatchObject([{ message: expect.stringContaining('a.charge has already run') }]);
  expect(await answer(today, retry, { approved: true })).toMatchObject({ output: 'done' });
  expect(ran).toEqual(['charge', 'mail', 'charge']);
});

test("a call whose outcome is unknown is asked about as it ran, with its approver's edit and its generated id", async () => {
  const ran = [];
  const pay = tool({
    input: z.object({ amount: z.number(), ref: z.string().default(() => crypto.randomUUID()) }),
    approval: true,
    timeoutMs: 20,
    run: (input, { idempotencyKey }) => (ran.push({ ...input, idempotencyKey }) === 1 ? new Promise(() => {}) : 'paid'),
  });
  const services = [service({ name: 'shop', tools: { pay } })];
  const desk = await counter(flowOf({ services }, graph([call('pay', 'pay', { amount: 500 })])), {
    LIMIT_CANCEL_GRACE_MS: '1',
  });
  const { id } = await answer(desk, await desk.run({}), { approved: true, input: { amount: 50 } });
  const retry = await desk.retry(id);
  expect(retry.interrupts).toMatchObject([{ reason: 'tool_outcome_unknown', input: { amount: 50, ref: ran[0].ref } }]);
  await answer(desk, await answer(desk, retry, { action: 'retry' }), { approved: true });
  expect(ran).toEqual([ran[0], ran[0]]);
});

test('a group that succeeded is kept whole, by a fork and by a retry', async () => {
  let [asked, isBroken] = [0, true];
  const member = (name, reply) => agent({ name, model: scriptedModel(() => ++asked && reply()) });
  const [good, bad] = [member('good', () => 'Yes.'), member('bad', () => Promise.reject(new Error('down')))];
  const steps = (start) =>
    start
      .group('panel', { members: { good, bad }, strategy: 'any', onSettle: 'finish', input: 'Go.' })
      .step('tell', () => 'told')
      .step('last', { readOnly: true, run: () => (isBroken ? Promise.reject(new Error('down')) : 'done') });
  const desk = await counter(app({ agents: [good, bad], flows: [flow({ name: 'a', steps })] }));
  const { id } = await desk.run({});
  await expect.poll(() => asked).toBe(2);
  isBroken = false;
  expect([(await desk.fork(id)).output, (await desk.retry(id)).output, asked]).toEqual(['done', 'done', 2]);
});
