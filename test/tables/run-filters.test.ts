import { expect, test } from 'vitest';
import { ALL, KINDS, must, onEach, openTables, openWorld, person, root } from './world.ts';

onEach(KINDS, (emptyDatabase) => {
  test('runs are filtered by tenant, release and time, within what the caller may see', async () => {
    const world = await openWorld();
    const { origin } = await world.start('none');
    for (const [runId, tenant, release] of [
      ['a', 'acme', 'v1'],
      ['b', 'zen', 'v1'],
      ['c', 'acme', 'v2'],
    ]) {
      const run = { origin: { ...origin, runId, release }, principal: person('ada', { tenant }) };
      await world.send(runId, { type: 'CreateRun', ...run, input: 'Hello', client: {} });
    }
    const { tables, dump } = await openTables(world.store, await emptyDatabase());
    const { created_at } = (await dump()).runs.find(({ run_id }) => run_id === 'b');
    const runs = async (filter, who = root) =>
      must(await tables.listRuns(who, filter, ALL)).rows.map((row) => row.run_id);
    expect(await runs({ tenant: 'acme' })).toEqual(['c', 'a']);
    expect(await runs({ release: 'v1' })).toEqual(['b', 'a']);
    expect(await runs({ createdFrom: created_at })).toEqual(['c', 'b']);
    expect(await runs({ createdBefore: created_at })).toEqual(['a', 'none']);
    expect(await runs({ tenant: 'acme' }, { ...root, tenant: 'zen' })).toEqual([]);
    expect(await runs({ release: 'v1' }, { ...root, tenant: 'zen' })).toEqual(['b']);

    await world.send('a', { type: 'EraseRun' });
    expect((await world.load('a')).status).toBe('erased');
    expect((await dump()).runs[0]).toMatchObject({ app_release: 'v1', definition_checksum: origin.definitionChecksum });
  });
});
