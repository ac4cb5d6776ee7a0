import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ok, refused } from '../aggregates/refusal.ts';
import { StoreUnavailable } from './ports.ts';
import { Repository } from './repository.ts';

const EVENT_SIZE = 100;

/** A list of words, each once. "no" is refused, and "bug" throws. */
const words = {
  kind: 'thread',
  initial: [],
  evolve: (state, { word }) => [...state, word],
  decide(state, word, at) {
    if (word === 'bug') throw new Error('A bug.');
    if (word === 'no') return refused('THREAD_UNAVAILABLE', 'No.');
    return ok(state.includes(word) ? [] : [{ type: 'Added', at, word, place: state.length }]);
  },
  traceOf: () => 'trace',
  isDormant: (state) => state.at(-1) === 'wait',
};

function sharedStore() {
  const streams = new Map();
  const store = {
    appends: 0,
    eventsRead: 0,
    eventsOf: (stream) => streams.get(stream) ?? [],
    async append(stream, expectedVersion, events) {
      await setImmediate();
      const before = store.eventsOf(stream);
      if (before.length !== expectedVersion) return { ok: false, conflict: true };
      const added = events.map((event, index) => ({ ...event, version: before.length + index + 1, size: EVENT_SIZE }));
      streams.set(stream, [...before, ...added]);
      store.appends += 1;
      return { ok: true, size: events.length * EVENT_SIZE };
    },
    async read(stream, afterVersion) {
      const events = store.eventsOf(stream).slice(afterVersion);
      store.eventsRead += events.length;
      return events;
    },
  };
  let ids = 0;
  const ports = {
    store,
    signals: { announce() {} },
    clock: { now: () => '2030-01-01T00:00:00.000Z' },
    timers: { idle: () => setImmediate() },
    ids: { hex: () => `event-${++ids}` },
  };
  return { store, open: (cacheBytes = 1e6) => new Repository(words, ports, cacheBytes) };
}

test('commands that are waiting share one append, and each gets its own events', async () => {
  const { store, open } = sharedStore();
  const repository = open();
  const sent = await Promise.all(['a', 'b', 'a'].map((word) => repository.send('id', word)));
  expect(sent.map(({ value }) => value.events.map(({ word }) => word))).toEqual([['a'], ['b'], []]);
  expect(store.appends).toBe(1);
});

test('a refusal or a bug fails only its own command', async () => {
  const repository = sharedStore().open();
  const sent = await Promise.allSettled(['a', 'no', 'bug', 'b'].map((word) => repository.send('id', word)));
  expect(sent.map(({ value, reason }) => value?.ok ?? reason.message)).toEqual([true, false, 'A bug.', true]);
  expect(await repository.load('id')).toEqual(['a', 'b']);
});

test('the loser of a conflict decides again on the latest state', async () => {
  const { store, open } = sharedStore();
  await Promise.all(['a', 'b', 'a', 'c'].map((word) => open().send('id', word)));
  const stored = store.eventsOf('thread-id');
  expect(stored.map(({ event }) => `${event.place} ${event.word}`)).toEqual(['0 a', '1 b', '2 c']);
  expect(stored.map(({ causationId }) => causationId)).toEqual([null, stored[0].id, stored[1].id]);
});

test('a version that the cache has is not read again, and a later one is', async () => {
  const { open } = sharedStore();
  const stale = open();
  await stale.send('id', 'a');
  await open().send('id', 'b');
  expect([await stale.loadAtLeast('id', 1), await stale.loadAtLeast('id', 2)]).toEqual([['a'], ['a', 'b']]);
});

test('a command that adds nothing is answered from the store, never from a stale cache', async () => {
  const { open } = sharedStore();
  const stale = open();
  await stale.send('id', 'a');
  await open().send('id', 'b');
  expect(await stale.send('id', 'a')).toEqual(ok({ state: ['a', 'b'], events: [] }));
});

test.each([
  ['was not written', false, 1],
  ['was written, and its answer lost', true, 0],
])('an append that %s is never shown as durable, and can be sent again', async (_how, isWritten, eventsOfRepeat) => {
  const { store, open } = sharedStore();
  const repository = open();
  const { append } = store;
  const committed = [];
  await repository.send('id', 'a');
  repository.observe({ committed: (state) => committed.push(state) });
  store.append = async (...parameters) => {
    store.append = append;
    if (isWritten) await append(...parameters);
    throw new StoreUnavailable('Out.');
  };

  await expect(repository.send('id', 'b')).rejects.toThrow(StoreUnavailable);

  expect(committed).toEqual([]);
  const { value } = await repository.send('id', 'b');
  expect([value.state, value.events.length]).toEqual([['a', 'b'], eventsOfRepeat]);
});

test('an observer that asks for a moment gets its command into the same append', async () => {
  const { store, open } = sharedStore();
  const repository = open();
  const follow = () => Promise.resolve().then(() => repository.send('id', 'b'));
  repository.observe({ decided: (state) => state.length === 1 && Boolean(follow()), committed() {} });
  expect((await repository.send('id', 'a')).value.state).toEqual(['a', 'b']);
  expect(store.appends).toBe(1);
});

test('the cache keeps the latest streams within its bound, and refolds the others', async () => {
  const { store, open } = sharedStore();
  const repository = open(3 * EVENT_SIZE);
  for (const id of ['1', '2', '3', '4']) await repository.send(id, id);
  for (const id of ['2', '3', '4']) await repository.load(id);
  expect(store.eventsRead).toBe(0);
  expect([await repository.load('1'), store.eventsRead]).toEqual([['1'], 1]);
});

test('a stream larger than the cache is not refolded for every command', async () => {
  const { store, open } = sharedStore();
  const repository = open(3 * EVENT_SIZE);
  for (const word of 'abcdefgh') await repository.send('id', word);
  expect(store.eventsRead).toBe(0);
});

test.each([
  ['work', 0],
  ['wait', 44],
])('of 300 streams that %s, %i have left the cache', async (word, refolded) => {
  const { store, open } = sharedStore();
  const repository = open(256 * 4096);
  const ids = Array.from({ length: 300 }, (_, index) => `id-${index}`);
  await Promise.all(ids.map((id) => repository.send(id, word)));
  for (const id of ids.reverse()) expect(await repository.load(id)).toEqual([word]);
  expect(store.eventsRead).toBe(refolded);
});

test('a state that was erased while it was being read is not kept', async () => {
  const { store, open } = sharedStore();
  await open().send('id', 'secret');
  const listeners = new Set<(version: number, event: object) => void>();
  function watch(_stream, listener) {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }
  const erasable = { ...words, isMarker: ({ type }) => type === 'Erased' };
  const repository = new Repository(erasable, { store, signals: { watch } }, 1e6);
  const loading = repository.load('id');
  for (const listener of listeners) listener(2, { type: 'Erased' });
  await loading;
  await repository.loadAtLeast('id', 1);
  expect(store.eventsRead).toBe(2);
});
