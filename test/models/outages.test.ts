import { agent, app } from 'refold';
import { testApp } from 'refold/testing';
import { expect, onTestFinished, test } from 'vitest';
import { openDesk } from '../agui/desk.ts';
import { newStore, work } from '../worker/desk.ts';
import { provider } from './provider.ts';

const MINUTE = 60_000;

async function kitWith(model, env) {
  const kit = await testApp(app({ agents: [agent({ name: 'a', model })] }), { env: { LOG_LEVEL: 'silent', ...env } });
  onTestFinished(() => kit.stop());
  return kit;
}

async function pair(first, second, env = {}) {
  const [one, two] = await Promise.all([provider('one', first), provider('two', second)]);
  const kit = await kitWith(['one/m', 'two/m'], { ...one.env, ...two.env, MODEL_PROVIDER_DEFAULT: 'one', ...env });
  return { kit, one, two };
}

test.for([503, 429, 401])(
  'after a %i the next model answers at once, and the next turn tries the first again',
  async (status) => {
    let isDown = true;
    const { kit } = await pair(() => (isDown ? [status] : undefined));
    expect(await kit.run('a', 'Hi.')).toMatchObject({ status: 'success', output: 'from two' });
    isDown = false;
    expect(await kit.run('a', 'Hi.', { threadId: 't' })).toMatchObject({ status: 'success', output: 'from one' });
  },
);

test('a run fails at once when every model refuses it for good', async () => {
  const { kit, one, two } = await pair(
    () => [401],
    () => [400],
  );
  expect(await kit.run('a', 'Hi.')).toMatchObject({ status: 'failed', error: { code: 'model_error' } });
  expect([one.requests.length, two.requests.length]).toEqual([1, 1]);
});

test('a fallback with a wrong key does not end the wait for the model that is down', async () => {
  let isDown = true;
  const { kit } = await pair(
    () => (isDown ? [503] : undefined),
    () => [401],
  );
  const { id } = await kit.run('a', 'Hi.');
  await kit.advance(2 * MINUTE);
  isDown = false;
  await kit.advance(MINUTE);
  expect(await kit.get(id)).toMatchObject({ status: 'success', output: 'from one' });
});

test('a model server that is down for 40 minutes fails no run, and the runs hold no worker', async () => {
  const model = await provider('one');
  const { port } = model.server.address();
  model.server.close();
  const kit = await kitWith('one/m', { ...model.env, LIMIT_RUNS_PER_WORKER: '1' });
  const runs = [await kit.run('a', 'Hi.', { threadId: 't' }), await kit.run('a', 'Batch.')];
  await kit.advance(20 * MINUTE);
  runs.push(await kit.run('a', 'Late.'));
  await kit.advance(20 * MINUTE);
  const statuses = () => Promise.all(runs.map(async ({ id }) => (await kit.get(id)).status));
  expect(await statuses()).toEqual(['waiting_external', 'waiting_external', 'waiting_external']);

  await new Promise((listening) => model.server.listen(port, '127.0.0.1', listening));
  await kit.advance(30_000);
  expect(await statuses()).toEqual(['success', 'success', 'success']);
  expect(model.requests).toHaveLength(3);
});

test('an outage that outlasts the deadline fails the run, after pauses that grow', async () => {
  const model = await provider('one', () => [503]);
  const kit = await kitWith('one/m', { ...model.env, LIMIT_MODEL_OUTAGE_MS: String(2 * MINUTE) });
  const { id } = await kit.run('a', 'Hi.');
  await kit.advance(2 * MINUTE - 1);
  expect(await kit.get(id)).toMatchObject({ status: 'waiting_external' });
  // At 0, 0.5, 1.5, 3.5, 7.5, 15.5, 31.5, 61.5 and 91.5 s.
  expect(model.requests).toHaveLength(9);
  await kit.advance(1);
  expect(await kit.get(id)).toMatchObject({ status: 'failed', error: { code: 'model_unavailable' } });
});

test('the wait goes on in the next process', async () => {
  let isDown = true;
  const model = await provider('one', () => (isDown ? [503] : undefined));
  const served = { app: app({ agents: [agent({ name: 'a', model: 'one/m' })] }) };
  const store = newStore();
  const first = await work(served, store, model.env);
  await first.ask('r', 'Hi.');
  await first.until('r', 'waiting_external');
  await first.stop();
  isDown = false;
  const second = await work(served, store, model.env);
  expect(await second.until('r', 'success')).toMatchObject({ output: 'from one' });
});

test("a person in a chat is told of the wait and of its end, and not of the provider's words", async () => {
  const model = await provider('one', () => (model.requests.length === 1 ? [503] : undefined));
  const desk = await openDesk({ model: 'one/m', env: model.env });
  const { text } = await desk.post({ runId: 'r', messages: [{ id: 'm', role: 'user', content: 'Hi.' }] });
  const events = text.match(/(?<=^data: ).*/gm).map((line) => JSON.parse(line));
  expect(events.filter(({ activityType }) => activityType === 'model_wait').map(({ content }) => content)).toEqual([
    {
      waiting: true,
      reason: 'unavailable',
      message: expect.stringContaining('unavailable'),
      retryAt: expect.any(String),
    },
    { waiting: false },
  ]);
  expect(events.at(-1)).toMatchObject({ type: 'RUN_FINISHED', result: 'from one' });
  expect(text).not.toContain('Internal detail');
});

test.for([
  ['cut', 503],
  [503, 'cut'],
  ['cut', 401],
  [401, 'cut'],
])(
  'with one model that gives %s and one that gives %s, a call that may be billed is made five times',
  async ([first, second]) => {
    const { kit, one, two } = await pair(
      () => [first],
      () => [second],
    );
    const { id } = await kit.run('a', 'Hi.');
    await kit.advance(5 * MINUTE);
    expect((await kit.get(id)).status).toBe('failed');
    expect((first === 'cut' ? one : two).requests).toHaveLength(5);
  },
);

test('the next round comes after the shortest pause that a provider asked for', async () => {
  const { kit, one } = await pair(
    () => [429, { 'retry-after': '300' }],
    () => [429, { 'retry-after': '600' }],
  );
  await kit.run('a', 'Hi.', { threadId: 't' });
  await kit.advance(5 * MINUTE - 1);
  expect(one.requests).toHaveLength(1);
  await kit.advance(1);
  expect(one.requests).toHaveLength(2);
});

test('nobody queues for a model that is failing while the next one works', async () => {
  const { kit, one } = await pair(() => [503], undefined, { MODEL_REQUESTS_PER_MINUTE_ONE: '1' });
  for (const threadId of 'abc') expect((await kit.run('a', 'Hi.', { threadId })).output).toBe('from two');
  expect(one.requests).toHaveLength(1);
});

test('a message that is queued behind an outage is told of it too', async () => {
  let isDown = true;
  const model = await provider('one', () => (isDown ? [503, { 'retry-after': '1' }] : undefined));
  const desk = await openDesk({ model: 'one/m', env: model.env });
  const say = (id) => desk.post({ runId: id, messages: [{ id, role: 'user', content: id }] });
  const first = say('first');
  await desk.reach('first', 'waiting_external');
  const second = say('second');
  await desk.reach('second', 'queued');
  const calls = model.requests.length;
  await expect.poll(() => model.requests.length).toBeGreaterThan(calls);
  isDown = false;
  await first;
  expect((await second).text).toMatch(/second:model_wait.*"waiting":true[\s\S]*"waiting":false[\s\S]*RUN_FINISHED/);
});
