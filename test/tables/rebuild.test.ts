import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { ALL_TABLES } from '../../projections/tables/all-tables.ts';
import { rebuildTables } from '../../projections/tables/index.ts';
import { createNext, findOwn } from '../../projections/tables/layout.ts';
import { openReadDatabase } from '../../src/adapters/read-model/index.ts';
import { newEvent } from '../contracts/sample-events.ts';
import { query } from '../harness/databases.ts';
import { move, moves } from './play.ts';
import { ALL, ada, KINDS, must, onEach, openTables, openWorld, recordingLogger, rowsIn } from './world.ts';

async function connect(url) {
  const database = await openReadDatabase(url);
  onTestFinished(() => database.close());
  return database;
}

const rebuild = async (url, log, onProgress) =>
  rebuildTables({ database: await connect(url), log, logger: recordingLogger().logger, onProgress });

const sparesIn = async (database) => [...(await findOwn(database)).keys()].filter((name) => /_(next|old)_/.test(name));

/** The log, which keeps a rebuild waiting at its first page. */
function gated(log) {
  let [arrive, open] = [];
  const arrived = new Promise((resolve) => (arrive = resolve));
  const opened = new Promise((resolve) => (open = resolve));
  const readAll = async (after, limit) => {
    if (limit > 1) await (arrive() ?? opened);
    return log.readAll(after, limit);
  };
  return { log: { ...log, readAll }, arrived, open };
}

test.for([1990, 2990])('with no live tables, progress runs from the first event to the last, in %i', async (year) => {
  const store = (await openWorld()).store;
  for (const day of [1, 2, 4, 5]) {
    const event = { type: 'Noted', at: `${year}-01-0${day}T00:00:00.000Z` };
    await store.append(`note-${day}`, 0, [{ ...newEvent(), event }]);
  }
  const progress = [];
  const oneByOne = { ...store, readAll: (after) => store.readAll(after, 1) };
  await rebuild('sqlite::memory:', oneByOne, (told) => progress.push(told));
  expect(progress.filter(({ stage }) => stage === 'folding').map(({ fraction }) => fraction)).toEqual([
    0, 0.25, 0.75, 1,
  ]);
});

onEach(KINDS, (emptyDatabase, kind) => {
  test('rebuilt rows equal live rows, and the live projector and its lists carry on', async () => {
    const [world, url] = [await openWorld(), await emptyDatabase()];
    const live = await openTables(world.store, url);
    // One history, rebuilt at several points, because making tables is what takes the time.
    for (const played of fc.sample(moves, { seed: KINDS.indexOf(kind), numRuns: 2 })) {
      for (const [id, dice] of played) {
        await move(world, id, dice);
        if (dice % 4 === 0) await live.tables.caughtUp();
      }
      const rows = await live.dump();
      const progress = [];
      let isDone = false;
      const rebuilding = rebuild(url, world.store, (told) => progress.push(told)).finally(() => (isDone = true));
      while (!isDone) {
        expect(must(await live.tables.listRuns(ada, {}, ALL)).rows).toHaveLength(rows.runs.length);
        await new Promise((resolve) => setTimeout(resolve, 20));
      }
      const events = (await world.store.readAll(null, 10_000)).length;
      expect(await rebuilding).toEqual({ events });
      expect(progress).toMatchObject(
        ['folding', 'indexing', 'swapping'].map((stage) => ({ stage, events, fraction: 1 })),
      );
      expect(await rowsIn(live.database)).toEqual(rows);
    }
    await world.calling('after', [['refund', {}]]);
    expect(await live.dump()).toEqual(await (await openTables(world.store)).dump());
    expect(
      await live.database.sql.selectFrom('approvals').selectAll().where('run_id', '=', 'after').execute(),
    ).toHaveLength(1);
    expect(await sparesIn(live.database)).toEqual([]);
    expect(live.logged.error).toEqual([]);
  });

  test('a rebuild of dropped tables keeps out a second one, and takes in what is appended meanwhile', async () => {
    const [world, url] = [await openWorld(), await emptyDatabase()];
    await world.start('before');
    const { tables, database, dump } = await openTables(world.store, url);
    await dump();
    await tables.stop();
    const other = await connect(url);
    for (const { name } of ALL_TABLES) {
      const drop = other.sql.schema.dropTable(name);
      await (database.dialect.name === 'postgres' ? drop.cascade() : drop).execute();
    }
    const { log, arrived, open } = gated(world.store);
    const first = rebuild(url, log);
    await arrived;
    expect(await other.inSession((session) => session.lock('rebuild'))).toBe(false);
    if (kind === 'sqlite') await expect(rebuild(url, world.store)).rejects.toThrow('Another rebuild');
    await world.calling('during', [['refund', {}]]);
    open();
    await first;
    expect(await rowsIn(other)).toEqual(await (await openTables(world.store)).dump());
    expect(await other.sql.selectFrom('approvals').selectAll().execute()).toHaveLength(1);
  });

  test('a running server drops what a dead rebuild left, and spares the tables of a live one', async () => {
    const [world, url] = [await openWorld(), await emptyDatabase()];
    const rebuilder = await connect(url);
    const { database } = await rebuilder.inSession(async (session) => {
      await session.lock('rebuild');
      await createNext(session);
      const server = await openTables(world.store, url, { roundMs: 50 });
      await server.dump();
      expect(await sparesIn(server.database)).toContain('refold_next_messages');
      return server;
    });
    await expect.poll(() => sparesIn(database), { timeout: 30_000 }).toEqual([]);
  });
});

onEach(['postgres'], (emptyDatabase) => {
  test("a swap keeps grants, and is refused rather than drop someone's view", async () => {
    const [world, url] = [await openWorld(), await emptyDatabase()];
    await rebuild(url, world.store);
    await query(url, 'grant select on runs, approvals to public; create view mine as select run_id from runs');
    await expect(rebuild(url, world.store)).rejects.toThrow(/^[^\n]*view mine depends on table runs[^\n]*$/);
    await query(url, 'drop view mine');
    await rebuild(url, world.store);
    const granted = await query(
      url,
      "select relname from pg_class where has_table_privilege('public', oid, 'select') and relnamespace = 'public'::regnamespace order by 1",
    );
    expect(granted).toEqual([{ relname: 'approvals' }, { relname: 'runs' }]);
  });
});
