import { getEventListeners } from 'node:events';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { StoreUnavailable } from '../../commands/ports.ts';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { MAX_PAGE_SIZE } from '../../src/adapters/event-store/read.ts';
import { erasureContract } from './erasure.ts';
import { allPages, receive, wholeLog } from './log-reading.ts';
import { outageContract } from './outages.ts';
import { AT, eventOfSize, idsOf, MIB, newEvent, upTo } from './sample-events.ts';
import { closedAfterTest } from './temporary-folder.ts';

const CONFLICT = { ok: false, conflict: true };
const open = (url) => closedAfterTest(openEventStore(url));
const sizeOf = (events) => events.reduce((size, { event }) => size + JSON.stringify(event).length, 0);
const iterate = (store, signal) => store.subscribe(null, signal)[Symbol.asyncIterator]();

/** Compares JSON, which shows key order, and keeps megabytes out of a failure's report. */
async function expectRoundTrip(store, stream, events) {
  expect(await store.append(stream, 0, events)).toEqual({ ok: true, size: sizeOf(events) });
  const stored = await store.read(stream, 0);
  const json = (list) => JSON.stringify(list.map(({ id, event }) => [id, event]));
  expect(json(stored) === json(events)).toBe(true);
  expect(stored.map(({ size }) => size)).toEqual(events.map((event) => sizeOf([event])));
}

/** What every event store must do. `newUrl` names an empty store that lasts for one test. */
export function eventStoreContract(newUrl: () => string | Promise<string>) {
  const newStore = async () => open(await newUrl());

  describe('erasing and restoring', () => erasureContract(newUrl));
  describe('outages', () => outageContract(newUrl));

  describe('appending', () => {
    test('an event comes back with its envelope, its place and its size', async () => {
      const store = await newStore();
      const first = newEvent({ content: { text: 'hello' } });
      const second = newEvent({ count: 2 }, { causationId: first.id, schemaVersion: 3 });
      expect(await store.append('run-1', 0, [first, second])).toEqual({ ok: true, size: sizeOf([first, second]) });
      expect(await store.read('run-1', 0)).toStrictEqual([
        { ...first, stream: 'run-1', version: 1, position: expect.any(String), size: sizeOf([first]) },
        { ...second, stream: 'run-1', version: 2, position: expect.any(String), size: sizeOf([second]) },
      ]);
    });

    test('a version that is behind or ahead is a conflict, and adds nothing', async () => {
      const store = await newStore();
      await store.append('run-1', 0, [newEvent(), newEvent()]);
      for (const version of [0, 1, 3]) expect(await store.append('run-1', version, [newEvent()])).toEqual(CONFLICT);
      expect(await store.append('run-2', 1, [newEvent()])).toEqual(CONFLICT);
      expect(await wholeLog(store)).toHaveLength(2);
    });

    test('an empty append only checks the version', async () => {
      const store = await newStore();
      expect(await store.append('run-1', 0, [])).toEqual({ ok: true, size: 0 });
      await store.append('run-1', 0, [newEvent()]);
      expect(await store.append('run-1', 0, [])).toEqual(CONFLICT);
    });

    test('of rivals for one version exactly one wins, and their conflicts fail nobody else', async () => {
      const store = await newStore();
      const rivals = upTo(16).map(() => [newEvent(), newEvent()]);
      const results = await Promise.all(
        rivals.map((events, n) =>
          Promise.all([store.append('run-shared', 0, events), store.append(`run-${n}`, 0, [newEvent()])]),
        ),
      );
      const winners = rivals.filter((_, n) => results[n][0].ok);
      expect(winners.map(idsOf)).toEqual([idsOf(await store.read('run-shared', 0))]);
      expect(results.every(([, own]) => own.ok)).toBe(true);
    });

    test('appends to one stream that are sent together each get their own outcome', async () => {
      const store = await newStore();
      await store.append('run-1', 0, [newEvent()]);
      const [stale, next, beside] = [newEvent(), newEvent(), newEvent()];
      const results = await Promise.all([
        store.append('run-1', 0, [stale]),
        store.append('run-1', 1, [next]),
        store.append('run-1', 7, [newEvent()]),
        store.append('run-2', 0, [beside]),
      ]);
      expect(results.map(({ ok }) => ok)).toEqual([false, true, false, true]);
      expect(
        idsOf(await wholeLog(store))
          .slice(1)
          .sort(),
      ).toEqual([next.id, beside.id].sort());
    });

    test('a name too long to index fails its own append and no other', async () => {
      const store = await newStore();
      const nameOf = (length) => eventOfSize(length).event.content.text;
      const longest = store.append(nameOf(2000), 0, [eventOfSize(MIB)]);
      await expect(store.append(nameOf(4000), 0, [newEvent()])).rejects.toThrow(/shorter id/);
      expect(await longest).toMatchObject({ ok: true });
    });

    test('the same events sent again succeed and add nothing, even after the stream has moved on', async () => {
      const store = await newStore();
      const events = [newEvent(), newEvent()];
      const send = () => store.append('run-1', 0, events);
      const success = { ok: true, size: sizeOf(events) };
      expect(await Promise.all([send(), send()])).toEqual([success, success]);
      await store.append('run-1', 2, [newEvent()]);
      expect(await send()).toEqual(success);
      expect(await wholeLog(store)).toHaveLength(3);
    });

    test('events that only partly match, or match at another version, are a conflict', async () => {
      const store = await newStore();
      const [a, b] = [newEvent(), newEvent()];
      await store.append('run-1', 0, [a, b]);
      expect(await store.append('run-1', 0, [a, newEvent()])).toEqual(CONFLICT);
      expect(await store.append('run-1', 0, [a, b, newEvent()])).toEqual(CONFLICT);
      expect(await store.append('run-1', 0, [b])).toEqual(CONFLICT);
    });

    test.each([
      ['a time that would not come back the same', 0, newEvent({ at: '2030-01-01' }), /toISOString/],
      ['content that is not JSON', 0, newEvent({ content: { amount: 1n } }), /BigInt/],
      ['a fractional schema version', 0, newEvent({}, { schemaVersion: 1.5 }), /schema version/],
      ['a negative expected version', -1, newEvent(), /expected version/],
    ])('%s fails its whole append and no other', async (_, version, bad, message) => {
      const store = await newStore();
      const good = newEvent();
      const beside = store.append('run-good', 0, [good]);
      await expect(store.append('run-bad', version, [newEvent(), bad])).rejects.toThrow(message);
      await beside;
      expect(idsOf(await wholeLog(store))).toEqual([good.id]);
    });
  });

  describe('fidelity', () => {
    test('any string comes back the same, wherever it is', async () => {
      const store = await newStore();
      const unit = fc.constantFrom('\0', '\ud800', '\udfff', '\ufffd', '😀', '\\', '"', "'", '@', 'é', 'a', ' ', '\n');
      let count = 0;
      const property = fc.asyncProperty(fc.string({ unit }), async (text) => {
        const stream = `run-${count++}-${text}`;
        const envelope = { id: `${count}${text}`, correlationId: text, causationId: text };
        const event = newEvent({ type: `T${text}`, [text]: text, content: { [text]: [text] } }, envelope);
        await expectRoundTrip(store, stream, [event]);
        expect(await store.read(stream, 0)).toMatchObject([{ ...envelope, stream }]);
      });
      await fc.assert(property, { seed: 1, numRuns: 200 });
    });

    test('streams with nearly the same name stay apart', async () => {
      const store = await newStore();
      for (const id of ['a', 'A', 'a ', 'a\0', '\ud800', '\ud801', '\ufffd', '\\ud800']) {
        await expectRoundTrip(store, `run-${id}`, [newEvent()]);
      }
    });

    test('keys keep their order, and __proto__ stays a plain key', async () => {
      const event = JSON.parse(
        `{"z":1,"content":{"b":1,"__proto__":{"admin":true},"a":2},"__proto__":{"x":1},"at":"${AT}","a":2,"type":"T"}`,
      );
      await expectRoundTrip(await newStore(), 'run-1', [newEvent({}, { event }), newEvent({ content: undefined })]);
    });
  });

  describe('reading', () => {
    test('a stream is read after a version, up to a limit', async () => {
      const store = await newStore();
      await store.append('run-1', 0, [newEvent(), newEvent(), newEvent(), newEvent()]);
      const versions = async (...range) => (await store.read('run-1', ...range)).map(({ version }) => version);
      expect(await versions(1)).toEqual([2, 3, 4]);
      expect(await versions(1, 2)).toEqual([2, 3]);
      expect(await versions(4)).toEqual([]);
      expect(await store.read('run-unknown', 0)).toEqual([]);
    });

    test('a long stream is read whole', async () => {
      const store = await newStore();
      const events = upTo(2000).map(() => newEvent());
      await store.append('run-1', 0, events);
      expect(idsOf(await store.read('run-1', 0))).toEqual(idsOf(events));
      expect(idsOf(await store.read('run-1', 1, 1001))).toEqual(idsOf(events.slice(1, 1002)));
    });

    test('the log is paged in the order of its commits, and its positions sort as strings', async () => {
      const store = await newStore();
      expect(await store.head()).toBeNull();
      expect(await store.last()).toBeUndefined();
      const events = upTo(120).map(() => newEvent());
      for (const [n, event] of events.entries()) await store.append(`run-${n % 3}`, Math.floor(n / 3), [event]);
      const pages = await allPages(store, 50);
      const positions = pages.flat().map(({ position }) => position);
      expect(pages.map((page) => page.length)).toEqual([50, 50, 20]);
      expect(idsOf(pages.flat())).toEqual(idsOf(events));
      expect([...new Set(positions)].sort()).toEqual(positions);
      expect(await store.head()).toBe(positions.at(-1));
      expect(await store.last()).toEqual(pages.flat().at(-1));
    });

    test("a page's tips are the last event of each of its streams, and no chunk is among them", async () => {
      const store = await newStore();
      const names = ['run-"é"', 'run-b', 'run-"é"', 'run-b', 'run-c', 'run-b'];
      for (const [n, name] of names.entries()) {
        const version = names.slice(0, n).filter((earlier) => earlier === name).length;
        await store.append(name, version, [n === 5 ? eventOfSize(2 * MIB) : newEvent()]);
      }
      const all = (await allPages(store)).flat().map(({ position, stream, version, id, event }) => {
        return { position, stream, version, id, type: event.type, atMs: Date.parse(event.at) };
      });
      expect(await store.readTips(null, 3)).toEqual([all[1], all[2]]);
      expect(await store.readTips(all[2].position, 100)).toEqual([all[4], all[5]]);
      expect(await store.readTips(all[5].position, 100)).toEqual([]);
    });

    test('a page is bounded in size, but always holds an event', async () => {
      const store = await newStore();
      const events = [...upTo(12).map(() => eventOfSize(MIB / 2)), eventOfSize(MAX_PAGE_SIZE + MIB), newEvent()];
      for (const [version, event] of events.entries()) await store.append('run-1', version, [event]);
      const pages = await allPages(store);
      expect(idsOf(pages.flat())).toEqual(idsOf(events));
      expect(pages.filter((page) => sizeOf(page) > MAX_PAGE_SIZE).map(idsOf)).toEqual([[events[12].id]]);
    });
  });

  describe('large content', () => {
    test.each([
      ['one event of 30 MB', () => [eventOfSize(30_000_000)]],
      ['many mid-sized events', () => upTo(400).map(() => eventOfSize(10_000))],
      ['large facts', () => [newEvent({ note: 'é'.repeat(MIB), content: { text: 'small' } })]],
      ['surrogate pairs at any offset', () => ['', 'x'].map((pad) => newEvent({ content: [pad + '😀'.repeat(MIB)] }))],
      ['NUL and lone surrogates', () => [newEvent({ content: { text: '\0\ud800@'.repeat(MIB / 4) } })]],
    ])('%s round-trips', async (_, events) => expectRoundTrip(await newStore(), 'run-1', events()));

    test('readers never see a chunk, even of an append that lost its race', async () => {
      const store = await newStore();
      const rivals = [eventOfSize(2 * MIB), eventOfSize(2 * MIB)];
      const small = newEvent();
      const results = await Promise.all(rivals.map((event) => store.append('run-1', 0, [event])));
      const winners = rivals.filter((_, n) => results[n].ok);
      await Promise.all([store.append('run-1', 1, [eventOfSize(6 * MIB)]), store.append('run-1', 1, [small])]);
      const log = await wholeLog(store);
      expect(idsOf(log)).toEqual(idsOf([...winners, small]));
      expect(log[0].event.content.text === winners[0].event.content.text).toBe(true);
      expect(idsOf(await receive(store, null, 2))).toEqual(idsOf(log));
      expect(await store.head()).toBe(log[1].position);
      expect(await store.read('chunks-run-1', 0)).toEqual([]);
      await expect(store.append('chunks-run-1', 0, [newEvent()])).rejects.toThrow(/reserved/);
    });

    test('the last event is given whole, and is never a chunk', async () => {
      const store = await newStore();
      const large = eventOfSize(2 * MIB);
      await store.append('run-é/1', 0, [large]);
      await Promise.all([
        store.append('run-2', 1, [eventOfSize(2 * MIB)]),
        store.append('run-é/1', 0, [eventOfSize(2 * MIB)]),
      ]);
      const last = await store.last();
      expect([last.id, last.stream, last.position]).toEqual([large.id, 'run-é/1', await store.head()]);
      expect(last.event.content.text === large.event.content.text).toBe(true);
    });

    test('more events than one append can name are refused whole', async () => {
      const store = await newStore();
      const events = upTo(10_000).map(() => newEvent());
      await expect(store.append('run-1', 0, events)).rejects.toThrow(/10000 events at once/);
      expect(await store.head()).toBeNull();
    });
  });

  describe('subscribing', () => {
    test('a subscriber misses and repeats nothing of 64 writers on two connections', async () => {
      const url = await newUrl();
      const stores = [await open(url), await open(url)];
      const received = receive(stores[0], null, 64 * 20);
      await Promise.all(
        upTo(64).map(async (writer) => {
          for (const version of upTo(20)) await stores[writer % 2].append(`run-${writer}`, version - 1, [newEvent()]);
        }),
      );
      expect(await received).toEqual(await wholeLog(stores[1]));
    });

    test('it hears another connection between and after commits of its own, large ones too', async () => {
      const url = await newUrl();
      const [own, other] = [await open(url), await open(url)];
      const received = receive(own, null, 7);
      const turns = [[own], [own], [other], [own], [own, eventOfSize(2 * MIB)], [own], [other]];
      for (const [index, [store, event = newEvent()]] of turns.entries()) await store.append('run-1', index, [event]);
      expect(await received).toEqual(await wholeLog(other));
      expect(await other.existing(['run-2', 'run-1', 'run-\0'])).toEqual(['run-1']);
    });

    test('it starts after the given position, and wakes for another connection', async () => {
      const url = await newUrl();
      const [reader, writer] = [await open(url), await open(url)];
      await writer.append('run-1', 0, [newEvent()]);
      const received = receive(reader, await reader.head(), 1);
      const later = newEvent();
      await writer.append('run-1', 1, [later]);
      expect(idsOf(await received)).toEqual([later.id]);
    });

    test('an abort ends it, waiting or not, and leaves no listener', async () => {
      const store = await newStore();
      const abort = new AbortController();
      await store.append('run-1', 0, [newEvent()]);
      const [waiting, paused] = [iterate(store, abort.signal), iterate(store, abort.signal)];
      await Promise.all([waiting.next(), paused.next()]);
      const next = waiting.next();
      await expect.poll(() => getEventListeners(abort.signal, 'abort')).toHaveLength(1);
      abort.abort();
      await store.append('run-1', 1, [newEvent()]);
      const ends = await Promise.all([next, paused.next(), iterate(store, abort.signal).next()]);
      expect(ends.map(({ done }) => done)).toEqual([true, true, true]);
      expect(getEventListeners(abort.signal, 'abort')).toEqual([]);
    });
  });

  describe('closing', () => {
    test('it finishes the appends under way, ends subscriptions and refuses what comes later', async () => {
      const url = await newUrl();
      const store = await open(url);
      const waiting = iterate(store, new AbortController().signal).next();
      const appends = [store.append('run-1', 0, [newEvent()]), store.append('run-2', 0, [eventOfSize(6 * MIB)])];
      await store.close();
      expect(await Promise.all(appends)).toMatchObject([{ ok: true }, { ok: true }]);
      expect((await waiting).done).toBe(true);
      await expect(store.append('run-3', 0, [newEvent()])).rejects.toThrow(StoreUnavailable);
      await expect(store.read('run-1', 0)).rejects.toThrow(StoreUnavailable);
      expect((await wholeLog(await open(url))).map(({ stream }) => stream).sort()).toEqual(['run-1', 'run-2']);
    });
  });
}
