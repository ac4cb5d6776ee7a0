import { expect, test } from 'vitest';
import { openCoordination } from '../../src/adapters/coordination/index.ts';
import { closedAfterTest } from './temporary-folder.ts';

const entry = (stream, dueAtMs, rest = {}) => ({
  stream,
  dueAtMs,
  agentCode: null,
  claimedBy: null,
  lane: null,
  ...rest,
});
const everything = { nowMs: Number.MAX_SAFE_INTEGER, agentCodes: ['support'], limit: 100 };

/** Nothing connects to it. It only sends coordination to the read database. */
export const ESDB_URL = 'esdb://unused.invalid';
export const inStore = (eventStoreUrl) => ({ eventStoreUrl, readModelUrl: 'sqlite::memory:' });

/** What every Coordination must do. `newUrls` names empty databases that last for one test. */
export function coordinationContract(newUrls) {
  async function twoWorkers() {
    const urls = await newUrls();
    return Promise.all([urls, urls].map((same) => closedAfterTest(openCoordination(same))));
  }

  test("a beat raises only its own count, and shows every worker's", async () => {
    const [one, other] = await twoWorkers();
    await one.beat('a', 1000);
    await other.beat('b', 500);
    expect(new Set(await one.beat('a', 2000, 'v1 v2'))).toEqual(
      new Set([
        { workerId: 'a', count: 2, leaseMs: 2000, offer: 'v1 v2' },
        { workerId: 'b', count: 1, leaseMs: 500, offer: null },
      ]),
    );
  });

  test('a forgotten worker is gone, and forgetting it again is harmless', async () => {
    const [one, other] = await twoWorkers();
    await one.beat('a', 1000);
    await other.forget('a');
    await other.forget('a');
    expect(await other.beat('b', 1000)).toEqual([{ workerId: 'b', count: 1, leaseMs: 1000, offer: null }]);
  });

  test('a nonce is spent once, whoever asks, until it is forgotten', async () => {
    const [one, other] = await twoWorkers();
    const spent = await Promise.all([one, other, one, other].map((worker) => worker.spendNonce('a', 1000)));
    expect(spent.filter(Boolean)).toHaveLength(1);
    expect(await one.spendNonce('b', 2000)).toBe(true);
    await other.forgetNonces(2000);
    expect([await one.spendNonce('a', 3000), await one.spendNonce('b', 3000)]).toEqual([true, false]);
  });

  test('advancing adds, replaces and settles entries along with the checkpoint', async () => {
    const [one, other] = await twoWorkers();
    expect(await one.checkpoint()).toBeNull();
    await one.advance(null, '01', [entry('run-a', 1), entry('run-b', 2)], []);
    const claimed = entry('run-b', 1_900_000_000_000, { agentCode: 'support', claimedBy: 'w', lane: 'c1' });
    expect(await other.advance('01', '02', [claimed], ['run-a', 'run-unknown'])).toBe(true);
    expect(await one.checkpoint()).toBe('02');
    expect(await one.listDue(everything)).toEqual([claimed]);
  });

  test('one advance takes more entries than a statement can have parameters for', async () => {
    const [one] = await twoWorkers();
    const due = Array.from({ length: 14_000 }, (_, n) => entry(`run-${n}`, n));
    expect(await one.advance(null, '01', due, [])).toBe(true);
    expect(await one.listDue({ ...everything, limit: 20_000 })).toEqual(due);
    const settled = due.slice(1).map(({ stream }) => stream);
    expect(await one.advance('01', '02', [], settled)).toBe(true);
    expect(await one.listDue(everything)).toEqual([due[0]]);
  });

  test('of two workers that advance from one checkpoint, only one changes anything', async () => {
    const workers = await twoWorkers();
    for (const from of [null, 'shared']) {
      const results = await Promise.all(
        workers.map((worker, n) => worker.advance(from, `to-${n}`, [entry(`run-${n}`, 1)], [`run-${1 - n}`])),
      );
      const winner = results.indexOf(true);
      expect(results.toSorted()).toEqual([false, true]);
      expect(await workers[1].listDue(everything)).toEqual([entry(`run-${winner}`, 1)]);
      expect(await workers[1].advance(`to-${winner}`, 'shared', [], [])).toBe(true);
    }
  });

  test('an advance that fails halfway changes nothing', async () => {
    const [one] = await twoWorkers();
    await one.advance(null, '01', [entry('run-a', 1)], []);
    await expect(one.advance('01', '02', [entry('run-b', 1), entry(null, 1)], ['run-a'])).rejects.toThrow();
    expect(await one.checkpoint()).toBe('01');
    expect(await one.listDue(everything)).toEqual([entry('run-a', 1)]);
  });

  test("only what is due by now is listed, and not another agent's", async () => {
    const [one] = await twoWorkers();
    const [anyones, ours] = [entry('run-a', 0), entry('run-b', 10, { agentCode: 'support' })];
    await one.advance(null, '01', [anyones, ours, entry('run-c', 5, { agentCode: 'Support' }), entry('run-d', 11)], []);
    expect(await one.listDue({ ...everything, nowMs: 10 })).toEqual([anyones, ours]);
    expect(await one.listDue({ ...everything, nowMs: 10, agentCodes: [] })).toEqual([anyones]);
  });

  test('names stay text, and those that are nearly the same stay apart', async () => {
    const [one] = await twoWorkers();
    const ids = ['a', 'A', 'a ', 'á', '😀', '😁', "'; --", '\\', '?', '$1', '😀'.repeat(64)];
    const entries = ids.map((id, n) => entry(`run-${id}`, n));
    await one.advance(null, '01', entries, []);
    await one.advance('01', '02', [], ['run-a']);
    expect(await one.listDue(everything)).toEqual(entries.slice(1));
  });

  test('a whole page of the log advances at once, and a stream named as due and as settled stays due', async () => {
    const [one] = await twoWorkers();
    const entries = Array.from({ length: 1000 }, (_, n) => entry(`run-${n}`, n));
    await one.advance(null, '01', entries, ['run-7']);
    expect(await one.listDue({ ...everything, limit: 2000 })).toEqual(entries);
  });

  test('pages follow one another by time and then by stream', async () => {
    const [one] = await twoWorkers();
    const entries = [entry('run-z', 1), entry('run-a', 2), entry('run-b', 2), entry('run-c', 2), entry('run-0', 10)];
    await one.advance(null, '01', entries.toReversed(), []);
    const pageAfter = (after) => one.listDue({ ...everything, after, limit: 2 });
    expect(await pageAfter(undefined)).toEqual(entries.slice(0, 2));
    expect(await pageAfter(entries[1])).toEqual(entries.slice(2, 4));
    expect(await pageAfter(entries[3])).toEqual(entries.slice(4));
  });
}
