import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { rebuildTables } from '../../projections/tables/index.ts';
import { openReadDatabase } from '../../src/adapters/read-model/index.ts';
import { readSettings } from '../../src/settings.ts';
import { openStorage } from '../../src/storage.ts';
import { query } from '../harness/databases.ts';
import { ALL, ada, KINDS, LONG_WAIT_MS, must, onEach, openTables, openWorld, recordingLogger } from './world.ts';

const SERVERS = ['postgres', 'mysql', 'mariadb'];
const PATIENTLY = { timeout: 30_000 };

const changed = (url, parts) => Object.assign(new URL(url), parts).href;
const open = (url) =>
  openStorage(readSettings({ EVENT_STORE_URL: 'sqlite::memory:', READ_MODEL_URL: url, LOG_LEVEL: 'silent' }));
const listed = async (tables) => {
  const page = await tables.listRuns(ada, {}, ALL);
  return page.ok ? page.value.rows.map((row) => row.run_id) : page.refusal.code;
};

/** Stands between the tables and the test's server. `down` cuts every connection, and `hung` passes nothing on. */
async function relayTo(url, state = 'up') {
  const { hostname, port } = new URL(url);
  const sockets = new Set();
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
    if (state === 'down') return near.destroy();
    const far = connect({ host: hostname, port, noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.on('error', () => {}));
      from.on('data', (bytes) => state === 'up' && to.write(bytes)).on('close', () => state === 'up' && to.destroy());
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => cut(server.close()));
  function become(next) {
    state = next;
    if (next === 'down') cut();
  }
  return { url: changed(url, { hostname: '127.0.0.1', port: server.address().port }), become };
}

onEach(['postgres', 'mariadb'], (emptyDatabase) => {
  test('each outage gives one warning and 503s, nothing is lost, and a database that hangs prevents no stop or start', async () => {
    const [world, relay] = [await openWorld(), await relayTo(await emptyDatabase(), 'down')];
    const { tables, logged, dump } = await openTables(world.store, relay.url);
    await world.start('a');
    expect(await listed(tables)).toBe('SERVICE_UNAVAILABLE');
    await expect.poll(() => logged.debug.length, PATIENTLY).toBeGreaterThan(1);
    expect(logged.warn).toEqual([expect.stringMatching(/^[^\n@]*READ_MODEL_URL[^\n@]*$/)]);
    relay.become('up');
    await dump();
    expect(await tables.lag()).toEqual({ caughtUp: true, behindMs: 0, stopped: false });

    relay.become('down');
    await world.calling('b', [['refund', {}]]);
    expect(await listed(tables)).toBe('SERVICE_UNAVAILABLE');
    expect(await tables.lag()).toMatchObject({ caughtUp: false, stopped: false });
    await expect.poll(() => logged.warn, PATIENTLY).toHaveLength(2);
    relay.become('up');
    expect(await dump()).toEqual(await (await openTables(world.store)).dump());
    expect(logged).toMatchObject({ info: { length: 2 }, error: [] });

    relay.become('hung');
    expect(await listed(tables)).toBe('SERVICE_UNAVAILABLE');
    await tables.stop();
    await (await open(relay.url)).close();
  });
});

onEach(SERVERS, (emptyDatabase) => {
  test('an unknown user or database stops the start with one line, without the password', async () => {
    const url = await emptyDatabase();
    // MySQL refuses each unknown name in one of three ways, picked at random.
    const strangers = Array.from({ length: 12 }, (_, n) => ({ username: `refold_nobody${n}`, password: 'hunter2' }));
    for (const parts of [...strangers, { pathname: '/refold_nowhere' }]) {
      const error = await open(changed(url, parts)).catch((thrown) => thrown);
      expect(error).toMatchObject({
        name: 'SetupError',
        message: expect.stringMatching(/READ_MODEL_URL.*(refold_no|authentication)/),
      });
      expect(error.message).not.toContain('hunter2');
    }
  });

  test("someone else's table or view is refused untouched, by a start and by a rebuild", async () => {
    const [world, url] = [await openWorld(), await emptyDatabase()];
    await query(url, 'create table users as select 1 as mine');
    await query(url, 'create view approvals as select 2 as mine');
    const refusal = /did not make \(approvals, users\).*READ_MODEL_URL/;
    await expect(open(url)).rejects.toThrow(refusal);
    const database = await openReadDatabase(url);
    onTestFinished(() => database.close());
    await expect(rebuildTables({ database, log: world.store, ...recordingLogger() })).rejects.toThrow(refusal);
    expect(await query(url, 'select mine from users union all select mine from approvals')).toEqual([
      { mine: 1 },
      { mine: 2 },
    ]);
    await expect(query(url, 'select * from runs')).rejects.toThrow(/exist/);
  });
});

onEach(KINDS, (emptyDatabase, kind) => {
  test('tables that are dropped under a server come back for a list, with no new event', async () => {
    const world = await openWorld();
    await world.start('a');
    const { tables, database, dump } = await openTables(world.store, await emptyDatabase());
    const rows = await dump();
    const drop = database.sql.schema.dropTable('runs');
    await (kind === 'postgres' ? drop.cascade() : drop).execute();
    await expect.poll(() => listed(tables), PATIENTLY).toEqual(['a']);
    expect(await dump()).toEqual(rows);
  });
});

onEach(['postgres'], (emptyDatabase) => {
  test('the tables share a database with the event store', async () => {
    const url = await emptyDatabase();
    const world = await openWorld({ url });
    await world.start('a');
    const { database, dump } = await openTables(world.store, url);
    const rows = await dump();
    await rebuildTables({ database, log: world.store, ...recordingLogger() });
    expect(await dump()).toEqual(rows);
    expect(rows.runs).toHaveLength(1);
  });
});

test('tables that fall far behind say so once, and again when they have caught up', async () => {
  const world = await openWorld();
  world.skip(Date.now() - Date.UTC(2030, 0, 1) - 3_600_000);
  await world.start('a');
  let isStuck = true;
  async function* subscribe(after, signal) {
    if (isStuck) await once(signal, 'abort');
    else yield* world.store.subscribe(after, signal);
  }
  const { tables, logged } = await openTables({ ...world.store, subscribe }, undefined, { roundMs: 20 });
  await expect.poll(() => logged.warn, PATIENTLY).toEqual([expect.stringContaining('far behind')]);
  expect((await tables.lag()).behindMs).toBeGreaterThan(3_500_000);
  isStuck = false;
  expect(await tables.caughtUp(LONG_WAIT_MS)).toBe(true);
  await expect.poll(() => logged.info, PATIENTLY).toEqual([expect.stringContaining('caught up')]);
  expect(must(await tables.listRuns(ada, {}, ALL)).stale).toBe(false);
  expect(logged.warn).toHaveLength(1);
});

onEach(['postgres', 'mysql'], (emptyDatabase) => {
  test("another log's tables change hands only by a rebuild, and their own server then takes them up again", async () => {
    const [own, laptop, url] = [await openWorld(), await openWorld(), await emptyDatabase()];
    await own.start('production');
    await laptop.start('laptop');
    const { tables } = await openTables(own.store, url, { roundMs: 50 });
    await expect.poll(() => listed(tables), PATIENTLY).toEqual(['production']);

    const intruder = await openTables(laptop.store, url);
    expect(await intruder.tables.fault(LONG_WAIT_MS)).toMatchObject({
      kind: 'mistake',
      message: expect.stringContaining('refold rebuild'),
    });
    await intruder.tables.stop();
    expect(await query(url, 'select run_id from runs')).toEqual([{ run_id: 'production' }]);

    const database = await openReadDatabase(url);
    onTestFinished(() => database.close());
    const rebuildFrom = ({ store }) => rebuildTables({ database, log: store, logger: recordingLogger().logger });
    await rebuildFrom(laptop);
    await expect.poll(() => listed(tables), PATIENTLY).toBe('SERVICE_UNAVAILABLE');
    await rebuildFrom(own);
    await own.start('later');
    await expect.poll(() => listed(tables), PATIENTLY).toEqual(['later', 'production']);
  });
});
