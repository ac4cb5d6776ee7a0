import { expect, test } from 'vitest';
import { evaluations } from '../../projections/tables/evaluations.ts';
import { openShop, refusal } from '../rest/shop.ts';
import { KINDS, onEach, openTables, openWorld, rowsIn } from '../tables/world.ts';

test("a person's later rating replaces theirs alone, and a repeat records nothing", async () => {
  const shop = await openShop();
  const [ada, root] = [await shop.as('ada'), await shop.as('root', { roles: ['admin'] })];
  const run = await ada.run('echo', { run_id: 'r', thread_id: 't' });
  const rate = async (who, body) => (await who.post('/api/runs/r/feedback', body)).body.data;
  const first = await rate(ada, { rating: 'up', comment: 'Fine.' });
  expect(first).toMatchObject({ evaluator_code: 'feedback', score: 1, result: { rating: 'up', comment: 'Fine.' } });
  const byRoot = await rate(root, { rating: 'up' });
  expect(byRoot).toMatchObject({ evaluation_id: 'r:2', rated_by: 'root', user_id: 'ada' });
  const later = await rate(ada, { rating: 'down' });
  expect(later).toEqual({
    ...first,
    score: 0,
    result: { rating: 'down', comment: null },
    updated_at: later.updated_at,
  });
  expect(await rate(ada, { rating: 'down', comment: '' })).toEqual(later);

  expect(await ada.read('/api/loops/r/evaluations')).toEqual([later, byRoot]);
  expect((await ada.read('/api/loops/r')).evaluations).toEqual([later, byRoot]);
  expect((await ada.read('/api/runs/r/trace')).evaluations).toEqual([later, byRoot]);
  expect(await ada.read('/api/loops/r:1.1/evaluations')).toEqual([]);
  expect((await ada.read('/api/runs/r/events')).filter(({ type }) => type === 'RunRated')).toHaveLength(3);
  expect(await ada.read('/api/runs/r')).toEqual({ ...run, version: run.version + 3 });

  await ada.delete('/api/threads/t');
  expect(await ada.post('/api/runs/r/feedback', { rating: 'up' })).toMatchObject(refusal(404, 'RUN_NOT_FOUND'));
});

test('a run that has not ended, and a body that is no rating, are refused', async () => {
  const ada = await (await openShop()).as('ada');
  await ada.run('support', { run_id: 'r' });
  const rate = (body) => ada.post('/api/runs/r/feedback', body);
  expect(await rate({ rating: 'up' })).toMatchObject(refusal(409, 'RUN_INVALID_STATE', 'once it has ended'));
  for (const body of [{}, { rating: 1 }, { rating: 'up', coment: 'x' }, { rating: 'up', comment: 'x'.repeat(4001) }]) {
    expect(await rate(body)).toMatchObject(refusal(400, 'VALIDATION_FAILED'));
  }
});

async function rowsOf({ dump, database }) {
  await dump();
  return (await rowsIn(database, [evaluations])).evaluations;
}

onEach(KINDS, (emptyDatabase) => {
  test('scores and ratings are rows, as a rebuild makes them, which lose their text with the run', async () => {
    const world = await openWorld();
    const live = await openTables(world.store, await emptyDatabase());
    const rate = (id, rating) =>
      world.send(id, { type: 'RateRun', feedback: { ratedBy: { id: 'ada' }, rating, content: { comment: id } } });
    const score = (id, value) =>
      world.send(id, { type: 'ScoreRun', score: { evaluator: 'polite', status: 'success', score: value } });
    for (const id of ['kept', 'gone']) {
      await world.start(id);
      await world.cancel(id);
      await rate(id, 'up');
      await score(id, 1 / 3);
    }
    expect(await rowsOf(live)).toHaveLength(4);
    await rate('kept', 'down');
    await score('kept', 1);
    await world.send('gone', { type: 'EraseRun' });
    await score('gone', 1);
    const rows = await rowsOf(live);
    expect(rows).toMatchObject([
      { run_id: 'gone', evaluator_code: 'feedback', score: 1, result: { rating: 'up', comment: null } },
      { run_id: 'gone', evaluator_code: 'polite', score: 1 / 3 },
      { run_id: 'kept', evaluator_code: 'feedback', score: 0, result: { rating: 'down', comment: 'kept' } },
      { run_id: 'kept', evaluator_code: 'polite', score: 1 / 3, rated_by: null },
    ]);
    expect(await rowsOf(await openTables(world.store))).toEqual(rows);
  });
});
