import { expect, onTestFinished, test, vi } from 'vitest';
import { initial } from '../../aggregates/run/state.ts';
import { openCoordination } from '../../src/adapters/coordination/index.ts';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { systemClock, systemTimers } from '../../src/adapters/system.ts';
import { DueIndex } from '../../src/worker/due-index.ts';
import { newEvent, upTo } from '../contracts/sample-events.ts';

test('catching up over many pages folds only the runs that have not ended, and reaches the head', async () => {
  const log = await openEventStore('sqlite::memory:');
  const coordination = await openCoordination({ eventStoreUrl: 'sqlite::memory:' });
  onTestFinished(() => Promise.all([log.close(), coordination.close()]));
  const manyEvents = () => upTo(1000).map(() => newEvent());
  for (const n of upTo(8)) await log.append(`run-${n}`, 0, manyEvents());
  for (const n of upTo(7)) await log.append(`run-${n}`, 1000, [newEvent({ type: 'RunEnded' })]);

  const loadAtLeast = vi.fn(async () => initial);
  const context = { runs: { loadAtLeast }, clock: systemClock, timers: systemTimers };
  await new DueIndex(context, log, coordination).catchUp(new AbortController().signal);

  expect(new Set(loadAtLeast.mock.calls.map(([runId]) => runId))).toEqual(new Set(['8']));
  expect(JSON.parse(await coordination.checkpoint())[0]).toBe(await log.head());
});
