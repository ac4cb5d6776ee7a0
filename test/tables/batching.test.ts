import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hasEnded, needsPerson, openWaitsOf } from '../../aggregates/run/state.ts';
import { serveThread } from '../../commands/turns.ts';
import { interruptRow, runRow, stepRows } from '../../projections/tables/index.ts';
import { inPagesOf, openTables, openWorld } from './world.ts';

const RUN_IDS = ['a', 'b', 'c'];
const TOOLS = ['lookup', 'ship', 'refund', 'credit', 'made_up'];
const ANSWERS = {
  tool_call: [{ approved: true }, { approved: true, input: { edited: true } }, { approved: false }],
  tool_outcome_unknown: [{ action: 'retry' }, { action: 'done' }, { action: 'failed' }],
};

function modelTurn(world, run, path, dice) {
  if (dice % 5 === 0) return world.reply(run.id, 'Done.', { outputTokens: dice });
  const error = { code: 'model_error', message: 'Overloaded.' };
  if (dice % 5 === 1) return world.report(run.id, path, { status: 'failed', error, retry: { afterMs: 1 } });
  const calls = [dice >> 2, dice >> 5].map((n) => [TOOLS[n % TOOLS.length], { n }]);
  return world.reply(run.id, calls, { inputTokens: dice });
}

/** Does one of the things that can happen to the run next. */
async function move(world, id, dice) {
  const run = await world.load(id);
  if (run.status === 'new') return world.start(id, { threadId: id === 'c' ? undefined : 't' });
  if (hasEnded(run)) return;
  if (run.outcome) return world.close(id);
  if (dice % 61 === 60) return world.cancel(id);
  if (run.turn === 'awaited') return serveThread(world.context, await world.context.threads.load('t'));
  const path = run.executing.first();
  if (path && dice % 7 === 3) return world.claim(id);
  if (!run.ready.isEmpty()) return world.review(id, run.ready.last());
  if (path && run.steps.get(path).kind === 'model') return modelTurn(world, run, path, dice);
  if (path) return world.report(id, path, { status: 'success', output: dice });
  const [wait] = openWaitsOf(run);
  if (!needsPerson(wait)) return world.send(id, { type: 'EndWaits', answers: [] });
  return world.answer(id, wait.id, ANSWERS[wait.reason][dice % 3]);
}

test('any batching gives the rows of one batch, which are the rows of the folded runs', async () => {
  const moves = fc.array(fc.tuple(fc.constantFrom(...RUN_IDS), fc.nat(9999)), { minLength: 30, maxLength: 90 });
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

    const runs = (await Promise.all(RUN_IDS.map(world.load))).filter((run) => run.status !== 'new');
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
