import { expect, test } from 'vitest';
import { StoreUnavailable } from '../../commands/ports.ts';
import { openEventStore, openRecords } from '../../src/adapters/event-store/index.ts';
import { storeOn } from '../../src/adapters/event-store/store.ts';
import { behindProxy } from './faulty-proxy.ts';
import { followUntil, insist, wholeLog } from './log-reading.ts';
import { idsOf, newEvent, upTo } from './sample-events.ts';
import { closedAfterTest } from './temporary-folder.ts';

async function overNetwork(url) {
  const proxy = await behindProxy(url);
  const store = await closedAfterTest(openEventStore(proxy.url));
  return {
    store: () => store,
    loseAnswers: () => proxy.swallowAnswers(true),
    cut() {
      proxy.refuse(true);
      proxy.dropAll();
    },
    mend() {
      proxy.refuse(false);
      proxy.swallowAnswers(false);
    },
  };
}

/** A file has no network. Its nearest equivalent is a process that ends, perhaps just after a commit, and starts again. */
async function overFile(url) {
  let store = null;
  let lost = null;
  async function mend() {
    lost = null;
    const records = await openRecords(url);
    const append = (each) => records.append(each).then((outcome) => lost?.answer ?? outcome);
    store = await closedAfterTest(storeOn({ ...records, append }));
  }
  await mend();
  return {
    store: () => store,
    loseAnswers() {
      lost = {};
      lost.answer = new Promise((_, reject) => Object.assign(lost, { reject }));
    },
    cut() {
      lost?.reject(new StoreUnavailable('The process ended.'));
      return store.close();
    },
    mend,
  };
}

export function outageContract(newUrl) {
  async function faultyAndDirect() {
    const url = await newUrl();
    const direct = await closedAfterTest(openEventStore(url));
    return { direct, faulty: await (url.startsWith('sqlite:') ? overFile(url) : overNetwork(url)) };
  }

  test('a commit whose answer is lost is found by its event ids, and is not made twice', async () => {
    const { direct, faulty } = await faultyAndDirect();
    await faulty.store().append('run-1', 0, [newEvent()]);
    const events = [newEvent(), newEvent()];
    faulty.loseAnswers();
    const unanswered = faulty
      .store()
      .append('run-1', 1, events)
      .catch((error) => error);
    await expect.poll(async () => idsOf(await direct.read('run-1', 1))).toEqual(idsOf(events));
    await direct.append('run-1', 3, [newEvent()]);
    await faulty.cut();
    expect(await unanswered).toBeInstanceOf(StoreUnavailable);
    await faulty.mend();
    expect(await insist(() => faulty.store().append('run-1', 1, events))).toMatchObject({ ok: true });
    expect(await insist(() => faulty.store().append('run-1', 1, [newEvent()]))).toMatchObject({ conflict: true });
    expect(await wholeLog(direct)).toHaveLength(4);
  });

  test('a connection that drops comes back, and writers and a subscriber miss and repeat nothing', async () => {
    const { direct, faulty } = await faultyAndDirect();
    const [received, acknowledged] = [[], []];
    let isWriting = true;
    const following = followUntil(faulty.store, received, 'run-last');
    const writers = upTo(8).map(async (writer) => {
      for (let version = 0; isWriting; version++) {
        const event = newEvent();
        expect((await insist(() => faulty.store().append(`run-${writer}`, version, [event]))).ok).toBe(true);
        acknowledged.push(event.id);
      }
    });
    for (const outage of upTo(2)) {
      const enough = received.length + 20;
      await expect.poll(() => received.length).toBeGreaterThan(enough);
      await faulty.cut();
      await expect(faulty.store().read('run-1', 0)).rejects.toThrow(StoreUnavailable);
      const unheard = newEvent();
      await direct.append(`run-outage-${outage}`, 0, [unheard]);
      acknowledged.push(unheard.id);
      await faulty.mend();
      await expect.poll(() => idsOf(received).includes(unheard.id)).toBe(true);
    }
    isWriting = false;
    await Promise.all(writers);
    await direct.append('run-last', 0, [newEvent()]);
    await following;
    expect(received).toEqual(await wholeLog(direct));
    expect(idsOf(received.slice(0, -1)).sort()).toEqual(acknowledged.sort());
  });
}
