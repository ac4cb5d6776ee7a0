import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { APP_PRINCIPAL } from '../../aggregates/principal.ts';
import { createAccounts } from '../../commands/users/accounts.ts';
import { loadUser, userNamed } from '../../commands/users/find.ts';
import { logIn } from '../../commands/users/log-in.ts';
import { addUser, changeUser, deleteUser } from '../../commands/users/manage.ts';
import { STALLED_AFTER_MS, settleOpenChanges } from '../../commands/users/settle.ts';
import { createHasher } from '../../src/accounts/hasher.ts';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { randomIds, systemTimers } from '../../src/adapters/system.ts';
import { scratchFolder } from '../harness/server.ts';
import { desk, hashesIn, wholeLog } from './desk.ts';

const sender = { caller: APP_PRINCIPAL, traceId: 'trace' };
const plainHasher = {
  hash: async (password) => ({ ok: true, value: `$argon2 of ${password}` }),
  verify: async (hash, password) => ({ ok: true, value: hash === `$argon2 of ${password}` }),
};

class Crash extends Error {}

/** The commands as one process has them. It dies before the write that follows its last allowed one. */
function processOn(store, { writes = Number.POSITIVE_INFINITY, lateMs = 0, hasher = plainHasher } = {}) {
  let left = writes;
  const call =
    (method) =>
    async (...given) => {
      if (method !== 'read' && left-- <= 0) throw new Crash();
      return store[method](...given);
    };
  const ports = {
    store: { read: call('read'), append: call('append'), eraseBefore: call('eraseBefore') },
    clock: { now: () => new Date(Date.parse('2020-01-01T00:00:00Z') + lateMs).toISOString() },
    signals: { announce() {} },
    timers: systemTimers,
    ids: randomIds,
  };
  return createAccounts(ports, hasher);
}

const orCrashed = (work) => work.catch((error) => (error instanceof Crash ? 'crashed' : Promise.reject(error)));

// A password is always made of the username that it was set with, so a change that was half applied shows.
const named = (username) => ({ username, password: `for ${username}` });
const NAMES = ['ada', 'bob', 'eve'];

/** Once everything is settled: one user to a name, their one hash, nothing of the deleted, and every other name free. */
async function expectWhole(store) {
  const accounts = processOn(store, { lateMs: 9 * STALLED_AFTER_MS });
  await settleOpenChanges(accounts);
  const events = await store.readAll(null, 10_000);
  const ids = new Set(events.flatMap(({ stream }) => /^user-(usr_.*)/.exec(stream)?.[1] ?? []));
  const users = await Promise.all([...ids].map((id) => loadUser(accounts, id)));
  const active = users.filter(({ status }) => status === 'active');
  for (const user of active)
    expect(await logIn(accounts, user.username, `for ${user.username}`)).toEqual({ ok: true, value: user });
  expect(hashesIn(events).sort()).toEqual(active.map(({ username }) => `$argon2 of for ${username}`).sort());
  for (const { id } of users.filter(({ status }) => status === 'deleted')) {
    expect((await store.read(`user-${id}`, 0)).map(({ event }) => event.type)).toEqual(['UserDeleted']);
  }
  expect(await store.read('user-refold:open-changes', 0)).toMatchObject([{ event: { open: [] } }]);
  for (const name of NAMES) {
    const isUsed = active.some(({ username }) => username === name);
    expect((await addUser(accounts, sender, named(name))).ok).toBe(!isUsed);
  }
}

const ACTIONS = {
  registration: (accounts, _id, name) => addUser(accounts, sender, named(name)),
  change: (accounts, id, name) => changeUser(accounts, sender, id, named(name)),
  deletion: (accounts, id) => deleteUser(accounts, sender, id),
};

async function storeWithAda() {
  const store = await openEventStore('sqlite::memory:');
  onTestFinished(() => store.close());
  return { store, id: (await addUser(processOn(store), sender, named('ada'))).value.id };
}

test.each(Object.keys(ACTIONS))('a %s that is cut off before any write is finished or undone', async (action) => {
  for (let writes = 0; ; writes++) {
    const { store, id } = await storeWithAda();
    const result = await orCrashed(ACTIONS[action](processOn(store, { writes }), id, 'bob'));
    await expectWhole(store);
    if (result !== 'crashed') return expect([result.ok, writes > 5]).toEqual([true, true]);
  }
});

test('a name that a crash left claimed is kept a moment, and then goes to the next who asks', async () => {
  const { store } = await storeWithAda();
  await orCrashed(addUser(processOn(store, { writes: 3 }), sender, named('bob')));
  expect(await userNamed(processOn(store), 'bob')).toBeUndefined();
  expect((await addUser(processOn(store), sender, named('bob'))).refusal.code).toBe('USER_ALREADY_EXISTS');
  expect((await addUser(processOn(store, { lateMs: STALLED_AFTER_MS }), sender, named('bob'))).ok).toBe(true);
  await expectWhole(store);
});

test('processes in any order and with any clocks, which take each other for dead, keep every user whole', async () => {
  const anyProcess = fc.record({
    action: fc.constantFrom('registration', 'registration', 'change', 'change', 'deletion'),
    name: fc.constantFrom(...NAMES),
    lateMs: fc.constantFrom(0, STALLED_AFTER_MS, 2 * STALLED_AFTER_MS),
  });
  const anyProcesses = fc.array(anyProcess, { minLength: 2, maxLength: 4 });
  const holds = fc.asyncProperty(fc.scheduler(), anyProcesses, async (scheduler, processes) => {
    const { store, id } = await storeWithAda();
    // One call at a time, so that the seed decides the order.
    const inOrder =
      (method) =>
      (...given) =>
        new Promise((resolve) => scheduler.scheduleSequence([async () => resolve(await store[method](...given))]));
    const shared = { read: inOrder('read'), append: inOrder('append'), eraseBefore: inOrder('eraseBefore') };
    const work = processes.map(({ action, name, lateMs }) => ACTIONS[action](processOn(shared, { lateMs }), id, name));
    const settler = processOn(shared, { lateMs: STALLED_AFTER_MS });
    const settling = async () => {
      for (let round = 0; round < 4; round++) await settleOpenChanges(settler);
    };
    await scheduler.waitFor(Promise.all([...work, settling()]));
    await expectWhole(store);
  });
  await fc.assert(holds, { seed: 1, numRuns: 40 });
});

test('a server that starts after a crash erases the hash that was replaced', async () => {
  const url = `sqlite:${scratchFolder()}/events.db`;
  const store = await openEventStore(url);
  const hasher = createHasher();
  const { id } = (await addUser(processOn(store, { hasher }), sender, named('ada'))).value;
  await orCrashed(changeUser(processOn(store, { hasher, writes: 3 }), sender, id, { password: 'the new one' }));
  await store.close();
  const [, newHash] = hashesIn(await wholeLog(url));
  const { login } = await desk({ EVENT_STORE_URL: url });
  await expect.poll(async () => hashesIn(await wholeLog(url))).toEqual([newHash]);
  expect((await login('ada', 'the new one')).status).toBe(200);
});
