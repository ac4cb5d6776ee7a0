import { app } from 'refold';
import { expect, onTestFinished, test, vi } from 'vitest';
import { StoreUnavailable } from '../../commands/ports.ts';
import { startScheduler } from '../../src/triggers/scheduler.ts';
import { serve } from '../harness/server.ts';
import { newStore, work } from '../worker/desk.ts';
import { idle, runsIn } from './flows.ts';

const HOURLY = { cron: '0 * * * *' };
const at = (time) => (time.includes('T') ? time : `2031-05-01T${time}`);

/** A process that keeps the schedule by a clock which the test sets. */
async function node(store, on, time) {
  const engine = await work({ app: app({ flows: [idle('report', on)] }) }, store, {}, { onlyRuns: new Set() });
  let nowMs = Date.parse(`${at(time)}Z`);
  let timer: { dueMs: number; callback(): void };
  let asleep = Promise.resolve();
  let fallAsleep = () => {};
  const awake = () => {
    asleep = new Promise((resolve) => {
      fallAsleep = resolve;
    });
  };
  const after = (delayMs, callback) => {
    timer = { dueMs: nowMs + delayMs, callback };
    fallAsleep();
    return () => {};
  };
  const clock = { ...engine.context.clock, now: () => new Date(nowMs).toISOString() };
  const context = { ...engine.context, clock, timers: { ...engine.context.timers, after } };
  awake();
  const scheduler = await startScheduler(context, engine.logger);
  onTestFinished(() => scheduler.stop());
  await asleep;
  const wake = (ms) => {
    nowMs = ms;
    awake();
    timer.callback();
    return asleep;
  };
  return {
    context,
    stop: () => scheduler.stop(),
    jumpTo: (later) => wake(Date.parse(`${at(later)}Z`)),
    async passTo(later) {
      while (timer.dueMs <= Date.parse(`${at(later)}Z`)) await wake(timer.dueMs);
    },
    ticks: async () => (await runsIn(engine)).map(({ content }) => content.input.scheduled_at.slice(11, 16)),
  };
}

test('a new schedule fires for no tick of the past, and then for each', async () => {
  const one = await node(newStore(), { every: '15m' }, '09:07');
  expect(await one.ticks()).toEqual([]);
  await one.passTo('09:50');
  expect(await one.ticks()).toEqual(['09:15', '09:30', '09:45']);
});

test('after downtime it fires once, for the latest tick, and a restart adds nothing', async () => {
  const store = newStore();
  await (await node(store, HOURLY, '09:07')).stop();
  await (await node(store, HOURLY, '2032-01-01T14:20')).stop();
  const third = await node(store, HOURLY, '2032-01-01T14:40');
  expect(await third.ticks()).toEqual(['14:00']);
  expect(await third.context.store.read('schedule-report', 0)).toHaveLength(1);
});

test('several processes start one run for each tick, and none again after it is erased', async () => {
  const store = newStore();
  const nodes = [await node(store, HOURLY, '09:59'), await node(store, HOURLY, '09:59')];
  await Promise.all(nodes.map((each) => each.passTo('11:01')));
  expect(await nodes[0].ticks()).toEqual(['10:00', '11:00']);

  const sweeper = await work({ app: app({ flows: [idle('report')] }) }, store, { RETENTION_DAYS: '0.000001' });
  await expect.poll(() => runsIn(sweeper)).toEqual([]);
  expect(await (await node(store, HOURLY, '11:30')).ticks()).toEqual([]);
});

test('during a deploy each process keeps its own schedule, and a moment that both name is one run', async () => {
  const store = newStore();
  const old = await node(store, { every: '30m' }, '09:10');
  const changed = await node(store, { cron: '*/20 * * * *' }, '09:25');
  for (const time of ['09:35', '09:45', '10:05']) await Promise.all([old.passTo(time), changed.passTo(time)]);
  expect(await old.ticks()).toEqual(['09:30', '09:40', '10:00']);
});

test('a schedule that is changed, or changed back, begins anew', async () => {
  const store = newStore();
  await (await node(store, HOURLY, '09:07')).stop();
  await (await node(store, { every: '2h' }, '12:07')).stop();
  expect(await (await node(store, HOURLY, '15:07')).ticks()).toEqual([]);
});

test('a clock that jumps ahead fires once, and set back it neither repeats a tick nor falls silent', async () => {
  const one = await node(newStore(), HOURLY, '09:59');
  await one.passTo('10:01');
  await one.jumpTo('12:30');
  await one.jumpTo('09:58');
  await one.passTo('13:01');
  expect(await one.ticks()).toEqual(['10:00', '12:00', '11:00', '13:00']);
});

test('a schedule that was adopted by a clock far ahead still fires', async () => {
  const store = newStore();
  await (await node(store, HOURLY, '2040-01-01T00:30')).stop();
  const corrected = await node(store, HOURLY, '09:59');
  await corrected.passTo('10:01');
  expect(await corrected.ticks()).toEqual(['10:00']);
});

// New York skips 02:00 to 03:00 at 07:00 UTC on 9 March 2031, and repeats 01:00 to 02:00 from 06:00 UTC on 2 November.
test.each([
  ['30 2,14 * * *', '2031-03-09', ['07:00']],
  ['30 1 * * *', '2031-11-02', ['05:30']],
  ['30 * * * *', '2031-11-02', ['05:30', '06:30', '07:30']],
])('"%s" on %s, when the clocks change, fires at %j UTC', async (cron, day, ticks) => {
  const one = await node(newStore(), { cron, timezone: 'America/New_York' }, `${day}T05:20`);
  for (const hour of ['05', '06', '07']) for (const minute of [35, 59]) await one.jumpTo(`${day}T${hour}:${minute}`);
  expect(await one.ticks()).toEqual(ticks);
});

test('a tick that meets an outage fires when the store is back', async () => {
  const one = await node(newStore(), HOURLY, '09:59');
  const append = vi.spyOn(one.context.store, 'append').mockRejectedValue(new StoreUnavailable('It is down.'));
  await one.passTo('10:00:05');
  expect(await one.ticks()).toEqual([]);
  append.mockRestore();
  await one.passTo('10:00:07');
  expect(await one.ticks()).toEqual(['10:00']);
});

test('a served app keeps its schedules, and a process that performs only its own runs does not', async () => {
  const ticking = app({ flows: [idle('report', { every: '100ms', scopes: ['reports:write'] })] });
  const visitor = await work({ app: ticking }, newStore(), {}, { onlyRuns: new Set() });
  const { api, token } = await serve(ticking);
  const admin = { token: await token('root', { roles: ['admin'] }) };
  const finished = async () => (await api('GET', '/api/runs?status=success', admin)).body.data;
  await expect.poll(async () => (await finished()).length).toBeGreaterThan(1);
  expect((await finished())[0]).toMatchObject({
    trigger_type: 'schedule',
    user_id: 'refold:trigger:report',
    published_by: null,
    input: { scheduled_at: expect.stringMatching(/00Z$/) },
  });
  expect(await visitor.log.head()).toBeNull();
});
