import { expect, test, vi } from 'vitest';
import { StoreUnavailable } from '../../commands/ports.ts';
import { openEsdbRecords } from '../../src/adapters/event-store/esdb/index.ts';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { behindProxy } from '../contracts/faulty-proxy.ts';
import { receive, wholeLog } from '../contracts/log-reading.ts';
import { eventOfSize, idsOf, newEvent, upTo } from '../contracts/sample-events.ts';
import { closedAfterTest } from '../contracts/temporary-folder.ts';
import { startEsdbDouble } from './double.ts';

const open = (url) => closedAfterTest(openEventStore(url.replace('//', '//ada:s3cret@')));
/** A busy machine can miss so short a deadline, so whatever must succeed under it is tried until it does. */
const openImpatient = (url) => eventually(() => open(`${url}&defaultDeadline=400`));
const eventually = (work) => vi.waitFor(work, { timeout: 30_000 });

async function expectUnavailable(call, advice = /EventStoreDB/) {
  const error = await call.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(StoreUnavailable);
  expect(error.message).toMatch(/^The event store is unavailable: [^\n]+$/);
  expect(error.message).toMatch(advice);
  expect(error.message).not.toMatch(/s3cret|127\.0/);
}

/** Gives once the reader has found the log empty, and waits. */
async function waitingReader(store, node) {
  const received = receive(store, null, 1);
  await expect.poll(node.subscribers).toBe(1);
  await store.head();
  return { received };
}

test('an append whose answer is lost fails, and sent again adds nothing', async () => {
  const node = await startEsdbDouble();
  const proxy = await behindProxy(node.url);
  const store = await open(proxy.url);
  const events = [newEvent(), newEvent()];
  proxy.swallowAnswers(true);
  const failure = expectUnavailable(store.append('run-1', 0, events));
  await expect.poll(() => node.log.lastRevision('refold:log:run-1')).toBe(1);
  proxy.swallowAnswers(false);
  proxy.dropAll();
  await failure;
  expect(await store.append('run-1', 0, events)).toMatchObject({ ok: true });
  expect(idsOf(await wholeLog(store))).toEqual(idsOf(events));
});

test('a commit that the server reports as timed out can be sent again', async () => {
  const node = await startEsdbDouble();
  const store = await open(node.url);
  const events = [newEvent()];
  node.timesOut = () => true;
  await expectUnavailable(store.append('run-1', 0, events), /in time/);
  node.timesOut = () => false;
  expect(await store.append('run-1', 0, events)).toMatchObject({ ok: true });
  expect(await wholeLog(store)).toHaveLength(1);
});

test.each(['refold:erasures', '$$refold:log:run-1'])(
  'an erasure that breaks off at %s hides all or nothing',
  async (at) => {
    const node = await startEsdbDouble();
    const store = await open(node.url);
    await store.append('run-1', 0, [newEvent(), newEvent()]);
    node.timesOut = (stream) => stream === at;
    await expectUnavailable(store.eraseBefore('run-1', 2));
    expect(await wholeLog(store)).toEqual(await store.read('run-1', 0));
    node.timesOut = () => false;
    await store.eraseBefore('run-1', 2);
    expect(await wholeLog(store)).toMatchObject([{ version: 2 }]);
  },
);

test('every call fails while the server is away, and works once it is back', async () => {
  const proxy = await behindProxy((await startEsdbDouble()).url);
  const store = await open(proxy.url);
  proxy.refuse(true);
  proxy.dropAll();
  await expectUnavailable(store.append('run-1', 0, [newEvent()]));
  await Promise.all(
    [store.read('run-1', 0), store.readAll(null, 1), store.head()].map((call) => expectUnavailable(call)),
  );
  proxy.refuse(false);
  expect(await store.append('run-1', 0, [newEvent()])).toMatchObject({ ok: true });
});

test('every call gives up on a connection that has gone silent, and the next makes a new one', async () => {
  const proxy = await behindProxy((await startEsdbDouble()).url);
  const store = await openImpatient(proxy.url);
  const event = newEvent();
  proxy.swallowAnswers(true);
  const calls = [store.append('run-1', 0, [event]), store.read('run-1', 0), store.readAll(null, 1), store.head()];
  await Promise.all(calls.map((call) => expectUnavailable(call, /in time/)));
  proxy.swallowAnswers(false);
  expect(await eventually(() => store.append('run-1', 0, [event]))).toMatchObject({ ok: true });
  expect(idsOf(await eventually(() => wholeLog(store)))).toEqual([event.id]);
});

test("a long search through others' events may outlast the deadline while the server answers", async () => {
  const node = await startEsdbDouble();
  const store = await openImpatient(node.url);
  // Ends only after the store has twice asked whether the server is alive.
  node.beforeSearch = () => {
    const { reads } = node.counts;
    return vi.waitUntil(() => node.counts.reads >= reads + 2, { timeout: 30_000 });
  };
  expect(await eventually(() => store.readAll(null, 1))).toEqual([]);
});

test('a read that breaks off fails, and is not taken for the whole stream', async () => {
  const node = await startEsdbDouble();
  const store = await open(node.url);
  await store.append(
    'run-1',
    0,
    upTo(5).map(() => newEvent()),
  );
  for (const read of [() => store.read('run-1', 0), () => store.readAll(null, 10)]) {
    node.breakReadAfter = 2;
    await expectUnavailable(read());
  }
});

test('a subscriber hears of what was appended while its subscription was dropped', async () => {
  const node = await startEsdbDouble();
  const [reader, writer] = [await open(node.url), await open(node.url)];
  const { received } = await waitingReader(reader, node);
  const event = newEvent();
  node.dropSubscriptions();
  await writer.append('run-1', 0, [event]);
  expect(idsOf(await received)).toEqual([event.id]);
  await reader.close();
  await expect.poll(node.subscribers).toBe(0);
});

test('a subscription that has gone silent is replaced', async () => {
  const node = await startEsdbDouble();
  const proxy = await behindProxy(node.url);
  const records = await closedAfterTest(eventually(() => openEsdbRecords(`${proxy.url}&defaultDeadline=400`)));
  const wake = vi.fn();
  records.watch(wake);
  await expect.poll(() => wake).toHaveBeenCalled();
  proxy.swallowAnswers(true);
  await (await open(node.url)).append('run-1', 0, [newEvent()]);
  await expectUnavailable(records.head());
  wake.mockClear();
  proxy.swallowAnswers(false);
  await expect.poll(() => wake).toHaveBeenCalled();
});

test('reads and appends follow the leader, from a follower and through an election', async () => {
  const first = await startEsdbDouble();
  const second = Object.assign(await startEsdbDouble({ log: first.log }), { leader: first });
  const store = await open(second.url);
  expect(await store.append('run-1', 0, [newEvent()])).toMatchObject({ ok: true });
  [first.leader, second.leader] = [second, undefined];
  expect(await store.append('run-1', 1, [newEvent()])).toMatchObject({ ok: true });
  [first.leader, second.leader] = [undefined, first];
  expect(await store.read('run-1', 0)).toHaveLength(2);
});

test("a cluster's new leader is found when the old one dies", async () => {
  const first = await startEsdbDouble();
  const second = Object.assign(await startEsdbDouble({ log: first.log }), { leader: first });
  const proxy = await behindProxy(first.url);
  // The proxy keeps the dead node's port, so that nothing else can answer there.
  first.port = proxy.port;
  const store = await open(`esdb://127.0.0.1:${first.port},127.0.0.1:${second.port}?tls=false`);
  const received = eventually(() => receive(store, null, 1));
  await expect.poll(first.subscribers).toBe(1);
  proxy.refuse(true);
  proxy.dropAll();
  second.leader = undefined;
  const event = newEvent();
  expect(await eventually(() => store.append('run-1', 0, [event]))).toMatchObject({ ok: true });
  expect(idsOf(await received)).toEqual([event.id]);
});

test('a server with a lower append limit says what to set', async () => {
  const node = Object.assign(await startEsdbDouble(), { maxAppendBytes: 1000 });
  await expectUnavailable((await open(node.url)).append('run-1', 0, [eventOfSize(2000)]), /MaxAppendSize/);
});
