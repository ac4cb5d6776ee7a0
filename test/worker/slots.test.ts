import { expect, test } from 'vitest';
import { open as openApp } from '../harness/server.ts';
import { desk, gate, NO_TAKEOVER, newStore, work } from './desk.ts';

const ONE_SLOT = { LIMIT_RUNS_PER_WORKER: '1' };

test('a run that waits for a person holds no slot', async () => {
  const app = desk({ pay: { approval: true }, read: {} });
  const worker = await work(app, newStore(), ONE_SLOT);
  await worker.ask('waits', 'pay 1');
  const { interrupts } = await worker.until('waits', 'waiting_input');

  await worker.ask('passes', 'read 2');
  await worker.until('passes', 'success');

  await worker.answer('waits', interrupts[0], { approved: true });
  await worker.until('waits', 'success');
  expect(app.calls).toEqual(['read 2', 'pay 1']);
});

test.each([1, 4])('a backlog far larger than %i slot(s) drains in order, and never overfills them', async (slots) => {
  const { open, opened } = gate();
  let running = 0;
  let most = 0;
  const run = async () => {
    most = Math.max(most, ++running);
    await opened;
    running -= 1;
  };
  const app = desk({ read: { run } });
  const worker = await work(app, newStore(), { ...NO_TAKEOVER, LIMIT_RUNS_PER_WORKER: String(slots) });
  const ids = Array.from({ length: 120 }, (_, index) => String(1000 - index));
  for (const id of ids) await worker.ask(id, `read ${id}`);
  await expect.poll(() => running).toBe(slots);
  open();

  for (const id of ids) await worker.until(id, 'success');

  const claims = (await worker.log.readAll(null, 10_000)).filter(({ event }) => event.type === 'RunClaimed');
  expect(claims.map(({ stream }) => stream)).toEqual(ids.map((id) => `run-${id}`));
  expect(most).toBe(slots);
});

test('a worker leaves alone the runs of an agent that it lacks', async () => {
  const store = newStore();
  const clerk = desk({ read: {} });
  const idle = await work(clerk, store, {}, { onlyRuns: new Set() });
  await idle.ask('clerks', 'read 1');
  const other = desk({ read: {} }, { name: 'other' });
  const stranger = await work(other, store);
  // The search that finds this later run has passed the earlier one.
  await (await work(other, store, {}, { onlyRuns: new Set() })).ask('others', 'read 2');
  await stranger.until('others', 'success');

  expect((await stranger.get('clerks')).status).toBe('queued');
  await (await work(clerk, store)).until('clerks', 'success');
  expect([clerk.calls, other.calls]).toEqual([['read 1'], ['read 2']]);
});

test('a worker that is limited to its own run takes it up when another process gives it the turn', async () => {
  const store = newStore();
  const { open, opened } = gate();
  const [ahead, behind] = [desk({ read: { run: () => opened } }), desk({ read: {} })];
  const first = await work(ahead, store, {}, { onlyRuns: new Set(['first']) });
  const second = await work(behind, store, {}, { onlyRuns: new Set(['second']) });
  await first.ask('first', 'read 1', { threadId: 'thread' });
  await second.ask('second', 'read 2', { threadId: 'thread' });

  open();

  await second.until('second', 'success');
  expect([ahead.calls, behind.calls]).toEqual([['read 1'], ['read 2']]);
});

test.each([1, 3])('tools that await runtime.run() in all %i slot(s) do not deadlock', async (slots) => {
  const nest = ({ id }) => runtime.run('clerk', id === 'deep' ? 'nest last' : 'read it').then(({ status }) => status);
  const { app, calls } = desk({ nest: { run: nest }, read: {} });
  const { runtime } = await openApp(app, { env: { ...NO_TAKEOVER, LIMIT_RUNS_PER_WORKER: String(slots) } });
  const runs = await Promise.all(Array.from({ length: slots + 2 }, () => runtime.run('clerk', 'nest deep')));
  expect(runs.map(({ status }) => status)).toEqual(Array(slots + 2).fill('success'));
  expect(calls.filter((call) => call === 'read it')).toHaveLength(slots + 2);
});

test('a conversation gets the next free slot, ahead of the batch', async () => {
  const { open, opened } = gate();
  const app = desk({ read: { run: () => opened } });
  const worker = await work(app, newStore(), { ...NO_TAKEOVER, ...ONE_SLOT });
  for (const id of ['1', '2', '3']) await worker.ask(id, `read ${id}`);
  await worker.ask('chat', 'read chat', { threadId: 't' });
  open();
  await worker.until('3', 'success');
  expect(app.calls).toEqual(['read 1', 'read chat', 'read 2', 'read 3']);
});
