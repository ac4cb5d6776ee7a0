import { describe, expect, test } from 'vitest';
import { openEsdbRecords } from '../../src/adapters/event-store/esdb/index.ts';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { appendBytes, MAX_APPEND_BYTES } from '../../src/adapters/event-store/records.ts';
import { allPages, wholeLog } from '../contracts/log-reading.ts';
import { eventOfSize, idsOf, MIB, newEvent, upTo } from '../contracts/sample-events.ts';
import { closedAfterTest } from '../contracts/temporary-folder.ts';
import { startEsdbDouble } from './double.ts';

const open = (url) => closedAfterTest(openEventStore(url));
const versionsOf = (events) => events.map(({ version }) => version);
const crowd = (log) => upTo(500).map((n) => log.write(`order-${n}`, 'Placed'));

describe('on a shared server', () => {
  test('stores whose prefixes start alike see nothing of each other, nor of anyone else', async () => {
    const { url, log } = await startEsdbDouble();
    const stores = await Promise.all(['a', 'a-b', 'A'].map((prefix) => open(`${url}&streamPrefix=${prefix}`)));
    const events = stores.map(() => newEvent());
    for (const [n, store] of stores.entries()) {
      await store.append('run-1', 0, [events[n]]);
      log.write('run-1', 'Noted');
      log.writeTransaction('legacy', 2);
    }
    for (const [n, store] of stores.entries()) {
      const [own] = await store.read('run-1', 0);
      expect(own.id).toBe(events[n].id);
      expect([await store.head(), await wholeLog(store)]).toEqual([own.position, [own]]);
      expect(await store.last()).toEqual(own);
    }
  });

  test("others' events are not fetched, and those from before the store was created are not searched", async () => {
    const { url, log, counts } = await startEsdbDouble();
    crowd(log);
    const store = await open(url);
    expect([await store.head(), await wholeLog(store)]).toEqual([null, []]);
    expect(counts.searched).toBeLessThan(10);
    await store.append('run-1', 0, [newEvent()]);
    crowd(log);
    const [own] = await wholeLog(store);
    expect(await store.head()).toBe(own.position);
    expect(counts.sent).toBeLessThan(10);
  });

  test("the head, and a reader who stands there, search others' events only once", async () => {
    const { url, log, counts } = await startEsdbDouble();
    const store = await open(url);
    await store.append('run-1', 0, [newEvent()]);
    crowd(log);
    const head = await store.head();
    counts.searched = 0;
    log.writeTransaction('legacy', 2);
    expect([await store.head(), await store.head(), await store.readAll(head, 10)]).toEqual([head, head, []]);
    expect(counts.searched).toBeLessThan(10);
    await store.append('run-1', 1, [newEvent()]);
    const later = await store.read('run-1', 1);
    expect([await store.readAll(head, 10), await store.head()]).toEqual([later, later[0].position]);
  });
});

describe('erased events', () => {
  test('stay in $all until a scavenge, and no reader gets them before or after it', async () => {
    const { url, log } = await startEsdbDouble();
    const [eraser, other] = [await open(url), await open(url)];
    const secrets = [
      ...upTo(5).map(() => newEvent({ content: 'secret' })),
      newEvent({ content: 'secret'.repeat(MIB / 4) }),
    ];
    const kept = [newEvent(), newEvent(), newEvent()];
    await eraser.append('run-1', 0, secrets);
    await eraser.append('run-2', 0, [kept[0]]);
    await eraser.append('run-1', 6, kept.slice(1));
    const [{ position }] = await wholeLog(other);
    await eraser.eraseBefore('run-1', 7);

    const isOnServer = () => log.events.some(({ data }) => data.includes('secret'));
    async function expectGone() {
      for (const store of [eraser, other, await open(url)]) {
        expect((await allPages(store, 2)).map(idsOf)).toEqual([idsOf(kept.slice(0, 2)), [kept[2].id]]);
        expect(idsOf(await store.readAll(position, 10))).toEqual(idsOf(kept));
        expect(versionsOf(await store.read('run-1', 0, 1))).toEqual([7]);
      }
    }
    await expectGone();
    expect(isOnServer()).toBe(true);
    log.scavenge();
    await expectGone();
    expect(isOnServer()).toBe(false);
  });

  test("take none of their stream's other settings with them", async () => {
    const { url, log } = await startEsdbDouble();
    const store = await open(url);
    await store.append('run-1', 0, [newEvent(), newEvent()]);
    log.write('$$refold:log:run-1', '$metadata', { $acl: { $r: 'audit' } });
    await store.eraseBefore('run-1', 2);
    expect(JSON.parse(log.readStream('$$refold:log:run-1').at(-1).data)).toEqual({ $acl: { $r: 'audit' }, $tb: 1 });
  });

  test('cost a reader of later events nothing for each stream', async () => {
    const { url, counts } = await startEsdbDouble();
    const store = await open(url);
    await store.append('run-0', 0, [newEvent(), newEvent()]);
    await store.eraseBefore('run-0', 2);
    const head = await store.head();
    counts.reads = 0;
    await Promise.all(upTo(50).map((n) => store.append(`run-${n}`, 0, [newEvent()])));
    expect(await store.readAll(head, 100)).toHaveLength(50);
    expect(counts.reads).toBe(2);
  });
});

test("a restored stream's versions are not mistaken for the server's revisions, by any process", async () => {
  const { url } = await startEsdbDouble();
  const store = await open(url);
  await store.restore('run-1', 3, [newEvent(), newEvent()]);
  await (await open(url)).restore('run-1', 9, [newEvent(), newEvent()]);
  await store.restore('run-1', 12, [newEvent()]);
  const versions = [3, 4, 9, 10, 12];
  for (const after of [0, ...upTo(13)]) {
    for (const reader of [store, await open(url)]) {
      expect(versionsOf(await reader.read('run-1', after, 2))).toEqual(versions.filter((n) => n > after).slice(0, 2));
    }
  }
  expect(await (await open(url)).append('run-1', 5, [newEvent()])).toMatchObject({ conflict: true });
  await (await open(url)).eraseBefore('run-1', 10);
  expect(await (await open(url)).append('run-1', 12, [newEvent()])).toMatchObject({ ok: true });
  expect(versionsOf(await wholeLog(store))).toEqual([10, 12, 13]);
});

test("the largest append that refold makes is within the server's limit", async () => {
  const records = await closedAfterTest(openEsdbRecords((await startEsdbDouble()).url));
  const [text, big] = ['\\"'.repeat(50), Number.MAX_SAFE_INTEGER];
  const texts = { id: text, type: text, correlationId: text, causationId: text, facts: text, content: '' };
  const record = { ...texts, atMs: -8.64e15, schemaVersion: -big, size: big };
  const append = {
    stream: 'a',
    expectedVersion: big - 2001,
    startsAt: big - 2000,
    records: upTo(1000).map(() => record),
  };
  append.records[0] = { ...record, content: '"'.repeat(MAX_APPEND_BYTES - appendBytes(append)) };
  expect(await records.append(append)).toBe(big - 1001);
});

test('two processes that write large events to one stream at once leave it readable', async () => {
  const { url } = await startEsdbDouble();
  const stores = [await open(url), await open(url)];
  const rivals = stores.map(() => eventOfSize(2 * MIB));
  const results = await Promise.all(stores.map((store, n) => store.append('run-1', 0, [rivals[n]])));
  const winners = rivals.filter((_, n) => results[n].ok).map(({ event }) => event);
  const stored = (await stores[0].read('run-1', 0)).map(({ event }) => event);
  expect([winners.length, JSON.stringify(stored) === JSON.stringify(winners)]).toEqual([1, true]);
});
