import { expect, test } from 'vitest';
import { Lease } from './lease.ts';

const LEASE_MS = 1000;
const BEAT_MS = 100;

function fleet() {
  const heartbeats = new Map();
  const world = { nowMs: 0, latencyMs: 0, heartbeats };
  const coordination = {
    async beat(workerId, leaseMs) {
      heartbeats.set(workerId, { workerId, leaseMs, count: (heartbeats.get(workerId)?.count ?? 0) + 1 });
      world.nowMs += world.latencyMs;
      return [...heartbeats.values()];
    },
    forget: async (workerId) => void heartbeats.delete(workerId),
  };
  return Object.assign(world, {
    async join(workerId, leaseMs = LEASE_MS) {
      // Each clock has an origin of its own.
      const originMs = heartbeats.size * 1e6;
      const lease = new Lease(workerId, leaseMs, coordination, { monotonicMs: () => originMs + world.nowMs });
      await lease.beat();
      return lease;
    },
    async pass(ms, ...beating) {
      for (let passedMs = 0; passedMs < ms; passedMs += BEAT_MS) {
        world.nowMs += BEAT_MS;
        for (const lease of beating) await lease.beat();
      }
    },
  });
}

test('a lease runs from when its beat was sent, not from the answer', async () => {
  const world = fleet();
  world.latencyMs = 400;
  const lease = await world.join('one');
  world.nowMs = LEASE_MS - 1;
  expect(lease.holds()).toBe(true);
  world.nowMs = LEASE_MS;
  expect(lease.holds()).toBe(false);
});

test('the term rises only when the lease has lapsed', async () => {
  const world = fleet();
  const lease = await world.join('one');
  await world.pass(3 * LEASE_MS, lease);
  expect(lease.term).toBe(1);
  await world.pass(LEASE_MS);
  await lease.beat();
  expect(lease.term).toBe(2);
});

test('a worker that beats is never judged dead', async () => {
  const world = fleet();
  const [judge, other] = [await world.join('judge'), await world.join('other')];
  for (let beat = 0; beat < 30; beat += 1) {
    await world.pass(BEAT_MS, judge, other);
    expect(judge.hasDied('other')).toBe(false);
  }
});

test.each([300, LEASE_MS, 5000])(
  'a silent worker with a lease of %i ms is judged dead only after it lapses',
  async (ms) => {
    const world = fleet();
    const [silent, judge] = [await world.join('silent', ms), await world.join('judge')];
    await world.pass(Math.max(ms, LEASE_MS) - BEAT_MS, judge);
    expect(judge.hasDied('silent')).toBe(false);
    await world.pass(BEAT_MS, judge);
    expect([judge.hasDied('silent'), silent.holds()]).toEqual([true, false]);
  },
);

test('after an outage nobody is judged until a full lease has passed again', async () => {
  const world = fleet();
  await world.join('other');
  const judge = await world.join('judge');
  await world.pass(10 * LEASE_MS);
  expect(judge.hasDied('other')).toBe(false);
  await world.pass(LEASE_MS, judge);
  expect(judge.hasDied('other')).toBe(false);
  await world.pass(BEAT_MS, judge);
  expect(judge.hasDied('other')).toBe(true);
});

test('a worker with no heartbeat is given a lease from when it is first missed', async () => {
  const world = fleet();
  const judge = await world.join('judge');
  await world.pass(5 * LEASE_MS, judge);
  expect(judge.hasDied('unheard')).toBe(false);
  await world.pass(LEASE_MS, judge);
  expect(judge.hasDied('unheard')).toBe(true);
});

test('a worker that beats again is alive again', async () => {
  const world = fleet();
  const [other, judge] = [await world.join('other'), await world.join('judge')];
  await world.pass(LEASE_MS, judge);
  expect(judge.hasDied('other')).toBe(true);
  await world.pass(BEAT_MS, other, judge);
  expect(judge.hasDied('other')).toBe(false);
});

test('the heartbeats of workers that left or are long dead are removed', async () => {
  const world = fleet();
  await world.join('dead');
  const [leaving, judge] = [await world.join('leaving'), await world.join('judge')];
  await leaving.leave();
  expect(leaving.holds()).toBe(false);
  expect([...world.heartbeats.keys()]).toEqual(['dead', 'judge']);
  await world.pass(100 * LEASE_MS, judge);
  expect([...world.heartbeats.keys()]).toEqual(['judge']);
});
