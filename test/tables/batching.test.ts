import fc from 'fast-check';
import { expect, test } from 'vitest';
import { needsPerson } from '../../aggregates/run/state.ts';
import { interruptRow, runRow, stepRows } from '../../projections/tables/index.ts';
import { move, moves, RUN_IDS } from './play.ts';
import { inPagesOf, openTables, openWorld } from './world.ts';

test('any batching gives the rows of one batch, which are the rows of the folded runs', async () => {
  const pageSizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });
  const statuses = new Set();
  const agrees = fc.asyncProperty(moves, pageSizes, async (played, sizes) => {
    const world = await openWorld();
    const live = await openTables(world.store);
    for (const [id, dice] of played) {
      await move(world, id, dice);
      if (dice % 4 === 0) await live.tables.caughtUp();
    }
    const whole = await openTables(world.store);
    const paged = await openTables(inPagesOf(world.store, sizes));
    const rows = await whole.dump();
    expect(await live.dump()).toEqual(rows);
    expect(await paged.dump()).toEqual(rows);

    const turns = await Promise.all(RUN_IDS.map(world.load));
    const deferred = turns.flatMap((run) => Object.values(run.pendingCalls));
    const ids = [...new Set([...RUN_IDS, ...deferred])].sort();
    const runs = (await Promise.all(ids.map(world.load))).filter((run) => run.status !== 'new');
    const waitRows = (run) => [...run.waits.values()].filter(needsPerson).map((wait) => interruptRow(run, wait));
    expect(rows.runs).toEqual(runs.map(runRow));
    expect(new Set(rows.run_steps)).toEqual(new Set(runs.flatMap(stepRows)));
    expect(new Set(rows.interrupts)).toEqual(new Set(runs.flatMap(waitRows)));
    expect(rows.messages).toHaveLength((await world.context.threads.load('t')).entries.size);
    for (const { status } of rows.run_steps) statuses.add(status);
    await Promise.all([live, whole, paged].map(({ tables }) => tables.stop()));
  });
  await fc.assert(agrees, { seed: 1, numRuns: 40 });
  expect([...statuses]).toEqual(expect.arrayContaining(['waiting', 'failed', 'interrupted', 'refused', 'cancelled']));
});
