import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { isInstalled, ownServer } from '../harness/databases.ts';
import { desk, gate, NO_TAKEOVER, newStore, work } from '../worker/desk.ts';

const API = { role: 'api' };
const ids = (count, prefix = 'r') => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const user = (id) => ({ principal: { id, roles: [], scopes: [], attributes: {} } });

test('runs that an API node records spread over the workers, and overflow to those with room', async () => {
  const [store, held] = [newStore(), gate()];
  const desks = [1, 2, 3].map(() => desk({ hold: { run: () => held.opened } }));
  const workers = [];
  for (const each of desks) workers.push(await work(each, store, { ...NO_TAKEOVER, LIMIT_RUNS_PER_WORKER: '4' }));
  const front = desk({ hold: {} });
  const api = await work(front, store, NO_TAKEOVER, API);
  for (const id of ids(15)) await api.ask(id, `hold ${id}`, user('ada'));

  await expect.poll(() => desks.map(({ calls }) => calls.length)).toEqual([4, 4, 4]);
  await expect.poll(() => [api, ...workers].map(({ queue }) => queue.depth())).toEqual([3, 3, 3, 3]);
  expect([api.queue.depthOf({ id: 'ada' }), api.queue.depthOf({ id: 'bob' })]).toEqual([3, 0]);
  held.open();
  for (const id of ids(15)) await api.until(id, 'success');
  expect([desks.flatMap(({ calls }) => calls).length, front.calls]).toEqual([15, []]);
  await expect.poll(() => api.queue.depth()).toBe(0);
});

test('a worker hears of a run, and of its answer, from the log and with no scan', async () => {
  const [store, shop] = [newStore(), desk({ pay: { approval: true } })];
  const api = await work(shop, store, NO_TAKEOVER, API);
  const { clock, timers } = api.context;
  const after = (ms, callback, purpose) => (purpose === 'poll' ? () => {} : timers.after(ms, callback));
  await work(shop, store, NO_TAKEOVER, { time: { clock, timers: { ...timers, after } } });
  await api.ask('r1', 'pay 1', { threadId: 't1' });
  const { interrupts } = await api.until('r1', 'waiting_input');
  await api.answer('r1', interrupts[0], { approved: true });
  await api.until('r1', 'success');
});

test("a user's few runs do not wait behind another's many", async () => {
  const held = gate();
  const shop = desk({ hold: { run: () => held.opened } });
  const worker = await work(shop, newStore(), { ...NO_TAKEOVER, LIMIT_RUNS_PER_WORKER: '1' });
  for (const id of ids(8, 'busy')) await worker.ask(id, `hold ${id}`, user('busy'));
  for (const id of ids(2, 'ada')) await worker.ask(id, `hold ${id}`, user('ada'));
  held.open();
  await worker.until('busy7', 'success');
  expect(shop.calls.slice(0, 5)).toEqual(['hold busy0', 'hold busy1', 'hold ada0', 'hold busy2', 'hold ada1']);
});

test("one user's conversations do not starve another's batch work", async () => {
  const held = gate();
  const shop = desk({ hold: { run: () => held.opened } });
  const worker = await work(shop, newStore(), { ...NO_TAKEOVER, LIMIT_RUNS_PER_WORKER: '1' });
  for (const id of ids(8, 'busy')) await worker.ask(id, `hold ${id}`, { ...user('busy'), threadId: id });
  await expect.poll(() => worker.queue.depth()).toBe(7);
  await worker.ask('ada', 'hold ada', user('ada'));
  held.open();
  await expect.poll(() => shop.calls.length).toBe(9);
  expect(shop.calls.indexOf('hold ada')).toBe(5);
});

test('an index that trails the log does not make a run that was taken count as waiting', async () => {
  const [store, held] = [newStore(), gate()];
  const shop = desk({ hold: { run: () => held.opened } });
  const file = (sql) => new Sqlite(store).exec(sql).close();
  const api = await work(shop, store, NO_TAKEOVER, API);
  await api.ask('r1', 'hold 1', user('ada'));
  await work(shop, store, NO_TAKEOVER);
  await expect.poll(() => [shop.calls.length, api.queue.depth()]).toEqual([1, 0]);
  // The entry that is stale comes back whenever the index removes it. The other shows that a scan has passed both.
  const entries = `REPLACE INTO due VALUES ('run-r1', 0, 'clerk', NULL, 'b1'), ('run-unheard', 1, 'clerk', NULL, 'b2')`;
  file(`CREATE TRIGGER stale AFTER INSERT ON due_checkpoint BEGIN ${entries}; END; ${entries}`);
  await expect.poll(() => api.queue.depth()).toBeGreaterThan(0);
  expect(api.queue.depth()).toBe(1);
  held.open();
});

test('in a rolling deploy a run is left to a worker on its own version, for as long as there is one', async () => {
  const [store, held] = [newStore(), gate()];
  const [before, after] = [desk({ old: {} }), desk({ old: {}, added: { run: () => held.opened } })];
  const upgraded = await work(after, store, { ...NO_TAKEOVER, LIMIT_RUNS_PER_WORKER: '1' });
  const outdated = await work(before, store, NO_TAKEOVER);
  await upgraded.ask('first', 'added 1');
  await upgraded.ask('second', 'added 2');
  // It has the room, and has heard of the second run by the time that it has done one of its own.
  await outdated.ask('own', 'old 3');
  await outdated.until('own', 'success');
  held.open();
  await upgraded.until('second', 'success');
  expect([before.calls, after.calls]).toEqual([['old 3'], ['added 1', 'added 2']]);
});

test.skipIf(!isInstalled('postgres'))(
  "the database restarts while a dead worker's runs are being recovered, and every one still gets an owner",
  async () => {
    const database = await ownServer('postgres');
    const env = { EVENT_STORE_URL: database.url, WORKER_LEASE_SECONDS: '1' };
    const dying = desk({ pay: { idempotent: true, run: () => new Promise(() => {}) } });
    const doomed = await work(dying, '', env);
    for (const id of ids(12)) await doomed.ask(id, `pay ${id}`);
    await expect.poll(() => dying.calls.length).toBe(12);
    // It stops without being able to give anything back.
    doomed.context.store.append = () => Promise.reject(new Error('Dead.'));
    await doomed.stop(0);

    const restarted = gate();
    const heir = desk({ pay: { idempotent: true, run: () => restarted.opened } });
    const few = { ...env, LIMIT_RUNS_PER_WORKER: '2' };
    const [one] = [await work(heir, '', few), await work(heir, '', few)];
    await expect.poll(() => heir.calls.length).toBeGreaterThan(0);
    await database.crash();
    expect(heir.calls.length).toBeLessThan(12);
    restarted.open();
    await database.restart();
    for (const id of ids(12)) await one.until(id, 'success');
    expect(new Set(heir.calls).size).toBe(12);
  },
);
