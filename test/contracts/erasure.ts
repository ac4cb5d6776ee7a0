import { expect, test } from 'vitest';
import { openRecords } from '../../src/adapters/event-store/index.ts';
import { storeOn } from '../../src/adapters/event-store/store.ts';
import { receive, wholeLog } from './log-reading.ts';
import { eventOfSize, idsOf, MIB, newEvent, upTo } from './sample-events.ts';
import { closedAfterTest } from './temporary-folder.ts';

const CONFLICT = { ok: false, conflict: true };
const places = (events) => events.map(({ id, stream, version, position }) => ({ id, stream, version, position }));

export function erasureContract(newUrl) {
  /** `before(method, matches, action)` does the action just ahead of the first such call to the database. */
  async function openedUp() {
    const records = await openRecords(await newUrl());
    const store = await closedAfterTest(storeOn(records));
    function before(method, matches, action) {
      const original = records[method];
      records[method] = async (...parameters) => {
        if (matches(parameters[0])) {
          records[method] = original;
          await action();
        }
        return original.apply(records, parameters);
      };
    }
    const chunkText = async () => (await records.read('chunks-run-1', 0)).map(({ content }) => content ?? '').join('');
    const versions = async (stream) => (await store.read(stream, 0)).map(({ version }) => version);
    return { store, before, chunkText, versions };
  }

  test('the earlier events go, and all others keep their versions and positions', async () => {
    const { store, versions } = await openedUp();
    await store.append('run-10', 0, [newEvent()]);
    await store.append(
      'run-1',
      0,
      upTo(4).map(() => newEvent()),
    );
    const [other, , , ...kept] = await wholeLog(store);
    for (const version of [3, 3, 2, 1]) await store.eraseBefore('run-1', version);
    expect(await store.read('run-1', 0)).toEqual(kept);
    expect(await store.read('run-1', 0, 1)).toEqual([kept[0]]);
    expect(await wholeLog(store)).toEqual([other, ...kept]);
    expect(await receive(store, null, 3)).toEqual([other, ...kept]);
    expect(await store.head()).toBe(kept[1].position);
    expect(await store.last()).toEqual(kept[1]);
    expect(await store.append('run-1', 0, [newEvent()])).toEqual(CONFLICT);
    await store.append('run-1', 4, [newEvent()]);
    expect(await versions('run-1')).toEqual([3, 4, 5]);
    expect((await store.head()) > kept[1].position).toBe(true);
  });

  test('a reader goes on from the position of an erased event, past any number of them', async () => {
    const { store } = await openedUp();
    const marker = newEvent();
    await store.append('run-1', 0, [...upTo(30).map(() => newEvent()), marker]);
    const [first] = await store.readAll(null, 1);
    await store.eraseBefore('run-1', 31);
    expect(idsOf(await store.readAll(first.position, 2))).toEqual([marker.id]);
  });

  test('a stream is never erased whole', async () => {
    const { store, versions } = await openedUp();
    await store.append('run-1', 0, [newEvent()]);
    for (const version of [2, 0, 1.5, Number.NaN])
      await expect(store.eraseBefore('run-1', version)).rejects.toThrow(/no such event/);
    await expect(store.eraseBefore('run-unknown', 1)).rejects.toThrow(/no such event/);
    expect(await versions('run-1')).toEqual([1]);
  });

  test("an erased event's chunks go, with those of a lost race, and a kept event's stay", async () => {
    const { store, chunkText } = await openedUp();
    const kept = eventOfSize(MIB);
    await Promise.all(upTo(2).map(() => store.append('run-1', 0, [eventOfSize(MIB)])));
    await store.append('run-1', 1, [kept]);
    await store.eraseBefore('run-1', 2);
    expect((await chunkText()).length).toBe(JSON.stringify(kept.event.content).length);
    expect((await store.read('run-1', 0))[0].event.content.text === kept.event.content.text).toBe(true);
    await store.append('run-1', 2, [newEvent()]);
    for (const _ of upTo(2)) await store.eraseBefore('run-1', 3);
    expect((await chunkText()).length).toBe(0);
  });

  test('a writer that loses to an erasure takes its chunks away', async () => {
    const { store, before, chunkText } = await openedUp();
    await store.append('run-1', 0, [newEvent()]);
    before(
      'append',
      ({ stream }) => stream === 'chunks-run-1',
      async () => {
        await store.append('run-1', 1, [newEvent()]);
        await store.eraseBefore('run-1', 2);
      },
    );
    expect(await store.append('run-1', 1, [eventOfSize(MIB)])).toEqual(CONFLICT);
    expect((await chunkText()).length).toBe(0);
  });

  test('an erasure spares the chunks of an append that is about to succeed', async () => {
    const { store, before } = await openedUp();
    const later = eventOfSize(MIB);
    await store.append('run-1', 0, [eventOfSize(MIB), newEvent()]);
    before(
      'append',
      ({ stream }) => stream === 'run-1',
      () => store.eraseBefore('run-1', 2),
    );
    await store.append('run-1', 2, [later]);
    expect((await store.read('run-1', 2))[0].event.content.text === later.event.content.text).toBe(true);
  });

  test.each([
    ['a reader of the stream', (store) => store.read('run-1', 0)],
    ['a reader of the log', (store) => store.readAll(null, 2)],
    ['a subscriber', (store) => receive(store, null, 1)],
  ])('%s that is overtaken between an event and its chunks gets what was kept', async (_, read) => {
    const { store, before } = await openedUp();
    await store.append('run-1', 0, [newEvent(), eventOfSize(MIB), newEvent()]);
    const kept = await store.read('run-1', 2);
    before(
      'read',
      (stream) => stream === 'chunks-run-1',
      () => store.eraseBefore('run-1', 3),
    );
    expect(places(await read(store))).toEqual(places(kept));
  });

  test('a restored stream begins at its version, once, and goes on from there', async () => {
    const { store, versions } = await openedUp();
    const events = [eventOfSize(MIB), newEvent()];
    const first = await store.restore('run-1', 5, events);
    expect(first).toMatchObject({ ok: true });
    expect(await store.restore('run-1', 5, events)).toEqual(first);
    for (const version of [1, 5, 6]) expect(await store.restore('run-1', version, [newEvent()])).toEqual(CONFLICT);
    for (const version of [0, 2]) expect(await store.append('run-1', version, [newEvent()])).toEqual(CONFLICT);
    await store.restore('run-1', 7, [newEvent()]);
    await store.append('run-1', 7, [newEvent()]);
    expect(await versions('run-1')).toEqual([5, 6, 7, 8]);
    expect((await wholeLog(store)).map(({ version }) => version)).toEqual([5, 6, 7, 8]);
  });

  test('versions skip when a stream is restored from further on, and it can then be erased', async () => {
    const { store, versions } = await openedUp();
    const [start, marker] = [[newEvent(), newEvent()], newEvent()];
    await store.restore('run-1', 1, start);
    await store.restore('run-1', 9, [marker]);
    expect(await store.restore('run-1', 1, start)).toMatchObject({ ok: true });
    expect(await versions('run-1')).toEqual([1, 2, 9]);
    expect(idsOf(await store.read('run-1', 4, 1))).toEqual([marker.id]);
    await store.eraseBefore('run-1', 9);
    expect(await versions('run-1')).toEqual([9]);
  });
}
