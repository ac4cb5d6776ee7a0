import { APICallError } from '@ai-sdk/provider';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cannotReplay } from '../harness/replaying.ts';
import { desk, gate, NO_TAKEOVER, newStore, obedient, work } from './desk.ts';

const HOUR_MS = 3_600_000;

function moveClockBy(ms) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

test('a stop lets a tool finish and gives the run back, so that the next worker goes on at once', async () => {
  const store = newStore();
  const { open, opened } = gate();
  const app = desk({ pay: { run: () => opened } });
  const leaving = await work(app, store, NO_TAKEOVER);
  await leaving.ask('run', 'pay 1');
  await expect.poll(() => app.calls).toHaveLength(1);

  const stopped = leaving.stop(HOUR_MS);
  open();
  await stopped;

  expect(app.model.requests).toHaveLength(1);
  await (await work(app, store, NO_TAKEOVER)).until('run', 'success');
  expect(app.calls).toEqual(['pay 1']);
});

test('a plain tool that outlasts a stop is aborted, and a person is asked about it', async () => {
  const store = newStore();
  const signals = [];
  const app = desk({ pay: { run: (_input, { signal }) => new Promise(() => signals.push(signal)) } });
  const leaving = await work(app, store, NO_TAKEOVER);
  await leaving.ask('run', 'pay 1');
  await expect.poll(() => app.calls).toHaveLength(1);

  await leaving.stop(0);

  const { interrupts } = await (await work(app, store, NO_TAKEOVER)).until('run', 'waiting_input');
  expect(interrupts).toMatchObject([{ reason: 'tool_outcome_unknown' }]);
  expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
});

test('an approval expires although its worker is gone, and the tool never runs', async () => {
  const store = newStore();
  const app = desk({ pay: { approval: true, approvalTimeoutMs: HOUR_MS } });
  const first = await work(app, store);
  await first.ask('run', 'pay 1');
  const { interrupts } = await first.until('run', 'waiting_input');
  await first.stop();
  const next = await work(app, store);
  expect((await next.get('run')).status).toBe('waiting_input');

  moveClockBy(HOUR_MS);

  expect((await next.until('run', 'success')).output).toContain('Nobody approved it in time.');
  expect((await next.answer('run', interrupts[0], { approved: true })).ok).toBe(false);
  expect(app.calls).toEqual([]);
});

test("a provider's Retry-After is honoured across a restart", async () => {
  const store = newStore();
  const model = obedient();
  const busy = { message: 'Busy.', url: '', requestBodyValues: {}, statusCode: 429 };
  vi.spyOn(model, 'doStream').mockRejectedValueOnce(
    new APICallError({ ...busy, responseHeaders: { 'retry-after': '1800' } }),
  );
  const app = desk({ read: {} }, { model });
  const first = await work(app, store);
  await first.ask('run', 'read 1');
  await first.until('run', 'waiting_external');
  await first.stop();
  const next = await work(app, store);
  await (await work(app, store, {}, { onlyRuns: new Set() })).ask('later', 'read 2');
  await next.until('later', 'success');
  expect((await next.get('run')).status).toBe('waiting_external');

  moveClockBy(HOUR_MS / 2);

  await next.until('run', 'success');
});

async function waitingThroughDeploy(after) {
  const store = newStore();
  const before = await work(desk({ pay: { approval: true } }, { instructions: 'The old rules.' }), store);
  await before.ask('run', 'pay 1');
  const { interrupts } = await before.until('run', 'waiting_input');
  await before.stop();
  const deployed = await work(after, store);
  await deployed.answer('run', interrupts[0], { approved: true });
  return { deployed, run: await deployed.until('run', 'success') };
}

test('a waiting run keeps its instructions through a deploy, and a new run gets the new ones', async () => {
  const after = desk({ pay: {} }, { instructions: 'The new rules.' });
  const { deployed } = await waitingThroughDeploy(after);
  await deployed.ask('new', 'pay 2');
  await deployed.until('new', 'success');

  expect(after.calls).toEqual(['pay 1', 'pay 2']);
  expect(after.model.requests.map(({ system }) => system)).toEqual([
    'The old rules.',
    'The new rules.',
    'The new rules.',
  ]);
});

test('a tool that a deploy removed fails its step with the reason, and the run goes on', async () => {
  cannotReplay('The run began under one app and ended under another.');
  const { run } = await waitingThroughDeploy(desk({ read: {} }));
  expect(run.output).toContain('The tool desk.pay no longer exists');
});

/** A store with a history of ended runs, and one queued run that its index knows of. */
async function storeWithHistory(app) {
  const store = newStore();
  const past = await work(app, store);
  const ids = Array.from({ length: 100 }, (_, index) => `past-${index}`);
  await Promise.all(ids.map((id) => past.ask(id, 'read 1', { threadId: id })));
  for (const id of ids) await past.until(id, 'success');
  const elsewhere = await work(desk({ read: {} }, { name: 'other' }), store, {}, { onlyRuns: new Set() });
  await elsewhere.ask('queued', 'read 2');
  const database = new Database(store);
  onTestFinished(() => void database.close());
  const column = (sql) => database.prepare(sql).pluck().all();
  await expect.poll(() => column('SELECT stream FROM due')).toEqual(['run-queued']);
  await past.tables.caughtUp();
  await Promise.all([past.stop(), elsewhere.stop()]);
  return { store, database, column };
}

test('the index of what is due can be deleted, and is folded again from the log', async () => {
  const { store, database, column } = await storeWithHistory(desk({ read: {} }));
  database.exec('DROP TABLE due; DROP TABLE due_checkpoint; DROP TABLE heartbeats');

  await (await work(desk({ read: {} }, { name: 'other' }), store)).until('queued', 'success');

  await expect.poll(() => column('SELECT stream FROM due')).toEqual([]);
});

test("an index whose checkpoint is another log's is folded again, and skips no work", async () => {
  const { store, database, column } = await storeWithHistory(desk({ read: {} }));
  const [own] = column('SELECT position FROM due_checkpoint');
  const foreign = JSON.stringify(['f'.repeat(JSON.parse(own)[0].length), 'run-elsewhere', 1, 'id']);
  database.exec('DELETE FROM due').prepare('UPDATE due_checkpoint SET position = ?').run(foreign);

  await (await work(desk({ read: {} }, { name: 'other' }), store)).until('queued', 'success');

  await expect.poll(() => column('SELECT position FROM due_checkpoint')).not.toEqual([foreign]);
});

test('start-up finds what is due without reading the history', async () => {
  const { store, database } = await storeWithHistory(desk({ read: {} }));
  const all = vi.spyOn(Object.getPrototypeOf(database.prepare('SELECT 1')), 'all');
  onTestFinished(() => all.mockRestore());

  await (await work(desk({ read: {} }, { name: 'other' }), store)).until('queued', 'success');

  // Only the store's events are read as arrays.
  const eventRows = all.mock.results.flatMap(({ value }) => value).filter(Array.isArray);
  const streamsRead = eventRows.map(([, stream]) => stream);
  expect(streamsRead).toContain('run-queued');
  expect(streamsRead.filter((stream) => stream.includes('past'))).toEqual([]);
});
