import { expect, test, vi } from 'vitest';
import { purgeRun } from '../../commands/purge.ts';
import { KINDS, onEach, openTables, openWorld, temporaryPath } from './world.ts';

async function endedRun(world, id) {
  await world.calling(id, [['refund', { note: 'secret' }]], { input: 'secret' });
  await world.cancel(id);
}

const erase = async (world, id) => purgeRun(world.context, await world.send(id, { type: 'EraseRun' }));

async function projectInto(url, log) {
  const { tables, dump } = await openTables(log, url);
  await dump();
  await tables.stop();
}

onEach(KINDS, (emptyDatabase) => {
  test('erasing the event at the checkpoint causes no refold, and its marker blanks the rows', async () => {
    const [world, url] = [await openWorld(), await emptyDatabase()];
    await world.calling('kept', [['refund', {}]]);
    await endedRun(world, 'gone');
    await projectInto(url, world.store);
    const position = await world.store.head();
    await erase(world, 'gone');
    expect((await world.store.readAll(null, 1000)).map((event) => event.position)).not.toContain(position);

    const subscribe = vi.fn(world.store.subscribe);
    const rows = await (await openTables({ ...world.store, subscribe }, url)).dump();
    expect(subscribe.mock.calls[0][0]).toBe(position);
    expect(JSON.stringify(rows)).not.toContain('secret');
    expect(rows).toEqual(await (await openTables(world.store)).dump());
    expect(rows.interrupts).toMatchObject([
      { run_id: 'gone', status: 'abandoned', input: null },
      { run_id: 'kept', status: 'open', input: {} },
    ]);
  });
});

test('a replaced log is told apart although it erased a stream of the same name', async () => {
  const [old, world, url] = [await openWorld(), await openWorld(), `sqlite:${temporaryPath()}`];
  await old.start('old');
  await endedRun(old, 'gone');
  await projectInto(url, old.store);
  await world.start('new');
  await endedRun(world, 'gone');
  await erase(world, 'gone');
  const { runs } = await (await openTables(world.store, url)).dump();
  expect(runs.map((row) => row.run_id)).toEqual(['gone', 'new']);
});
