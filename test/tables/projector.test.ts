import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkpointAfter, checkpoints, commit, readCheckpoint } from '../../projections/tables/checkpoint.ts';
import { encodeRow } from '../../projections/tables/encoding.ts';
import { runs } from '../../projections/tables/schema.ts';
import { lacks, scratchDatabase } from '../harness/databases.ts';
import { ALL, ada, inPagesOf, LONG_WAIT_MS, must, openTables, openWorld, temporaryPath } from './world.ts';

const runIds = ({ runs }) => runs.map((row) => row.run_id);
const rebuilt = async (world) => (await openTables(world.store)).dump();

function connect(path) {
  const connection = new Sqlite(path);
  onTestFinished(() => connection.close());
  return connection;
}

async function projectInto(path, log) {
  const { tables, dump } = await openTables(log, `sqlite:${path}`);
  await dump();
  await tables.stop();
}

test('a restart goes on from the checkpoint, in the middle of a run and of a thread', async () => {
  const [world, path] = [await openWorld(), temporaryPath()];
  await world.start('r', { threadId: 't' });
  await projectInto(path, world.store);
  const position = await world.store.head();
  await world.reply('r', 'Hi.');
  await world.close('r');
  const subscribe = vi.fn(world.store.subscribe);
  const { dump } = await openTables({ ...world.store, subscribe }, `sqlite:${path}`);
  expect(await dump()).toEqual(await rebuilt(world));
  expect(subscribe.mock.calls.map(([after]) => after)).toEqual([position]);
});

test('a step late in a long run reads no stream and rewrites no earlier step', async () => {
  const [world, path] = [await openWorld(), temporaryPath()];
  const read = vi.fn(world.store.read);
  const { dump } = await openTables({ ...world.store, read }, `sqlite:${path}`);
  const lookups = Array.from({ length: 20 }, (_, n) => ['lookup', { n }]);
  await world.calling('r', lookups, { threadId: 't' });
  await dump();
  connect(path).exec("update run_steps set name = 'untouched'");
  await world.report('r', 'main/call-7', { status: 'success', output: 7 });
  const rewritten = (await dump()).run_steps.filter((row) => row.name !== 'untouched');
  expect(rewritten).toMatchObject([{ step_key: 'main/call-7', output: 7 }]);
  expect(read).not.toHaveBeenCalled();
});

test('more rows than fit in one statement or one batch are all written', async () => {
  const world = await openWorld();
  const messages = Array.from({ length: 2500 }, (_, n) => ({ role: 'user', content: `${n}` }));
  await world.start('talk', { threadId: 't', input: { messages } });
  for (const id of 'abcd') await world.start(id, { input: 'x'.repeat(9e6) });
  const { dump } = await openTables(world.store);
  expect((await dump()).messages).toHaveLength(2500);
  await Promise.all([...'abcd'].map(world.cancel));
  expect((await dump()).runs.map((row) => row.status)).toEqual([...Array(4).fill('cancelled'), 'queued']);
});

test('two projectors on one database agree with one alone, and either carries on without the other', async () => {
  const [world, path] = [await openWorld(), temporaryPath()];
  const one = await openTables(inPagesOf(world.store, [1, 4]), `sqlite:${path}`);
  const other = await openTables(inPagesOf(world.store, [3]), `sqlite:${path}`);
  for (const [index, id] of [...'abcdef'].entries()) {
    await world.calling(id, [['refund', {}]], { threadId: id });
    expect(runIds(await [one, other][index % 2].dump())).toContain(id);
  }
  expect(await one.dump()).toEqual(await rebuilt(world));
  await one.tables.stop();
  await world.cancel('a');
  expect(await other.dump()).toEqual(await rebuilt(world));
  expect([...one.logged.error, ...other.logged.error]).toEqual([]);
});

test('of two projectors only one follows the log, until it stops', async () => {
  const [world, path] = [await openWorld(), temporaryPath()];
  const pages = [0, 0];
  const counted = (index) => ({
    ...world.store,
    async *subscribe(after, signal) {
      for await (const page of world.store.subscribe(after, signal)) {
        pages[index] += 1;
        yield page;
      }
    },
  });
  const both = [await openTables(counted(0), `sqlite:${path}`), await openTables(counted(1), `sqlite:${path}`)];
  async function record(id) {
    await world.start(id);
    for (const { dump } of both) expect(runIds(await dump())).toContain(id);
  }
  await record('first');
  pages.fill(0);
  for (const id of 'abcdef') await record(id);
  const active = pages.indexOf(Math.max(...pages));
  expect(pages[1 - active]).toBeLessThan(3);
  await both.splice(active, 1)[0].tables.stop();
  await record('last');
});

test.skipIf(lacks('postgres'))('a projector that freezes in a commit loses its lock to the next', async () => {
  const [world, url] = [await openWorld(), await scratchDatabase('postgres')];
  const { database, tables, dump } = await openTables(world.store, url);
  await dump();
  const frozen = await database.sql.startTransaction().execute();
  onTestFinished(() =>
    frozen
      .rollback()
      .execute()
      .catch(() => {}),
  );
  await frozen.updateTable(checkpoints.name).set({ version: 0 }).execute();
  await world.start('r');
  expect(await tables.caughtUp(30_000)).toBe(true);
});

test('a commit from a checkpoint that has moved writes nothing', async () => {
  const world = await openWorld();
  const { database, dump } = await openTables(world.store);
  await world.start('r');
  const [queued] = (await dump()).runs;
  const old = await readCheckpoint(database.sql);
  await world.cancel('r');
  await dump();
  const to = checkpointAfter(old, (await world.store.read('run-r', 0)).slice(0, -1));
  const puts = new Map([[runs, [encodeRow(database.dialect, runs, queued)]]]);
  expect(await commit(database, old, to, { puts, removals: new Map() })).toBe(false);
  expect((await dump()).runs).toMatchObject([{ status: 'cancelled' }]);
});

test.each([
  [
    'another schema',
    "update refold_checkpoint set schema_version = 'older'; alter table runs rename column output to answer",
  ],
  ['a missing table', 'drop table run_steps'],
  ['a missing checkpoint', 'delete from refold_checkpoint'],
])('%s means a refold', async (_what, damage) => {
  const [world, path] = [await openWorld(), temporaryPath()];
  await world.calling('r', [['refund', {}]]);
  await projectInto(path, world.store);
  connect(path).exec(damage);
  expect(await (await openTables(world.store, `sqlite:${path}`)).dump()).toEqual(await rebuilt(world));
});

test.each([[[]], [['a']], [['a', 'b']]])('the rows of a replaced log give way to %j', async (ids) => {
  const [old, world, path] = [await openWorld(), await openWorld(), temporaryPath()];
  await old.start('a', { input: 'Old' });
  await projectInto(path, old.store);
  for (const id of ids) await world.start(id, { input: 'New' });
  const { dump } = await openTables(world.store, `sqlite:${path}`);
  expect((await dump()).runs).toMatchObject(ids.map((id) => ({ run_id: id, input: 'New' })));
});

test('a projector whose tables another log has taken leaves them alone, and does not list them', async () => {
  const [first, second, path] = [await openWorld(), await openWorld(), temporaryPath()];
  await first.start('a');
  const loser = await openTables(first.store, `sqlite:${path}`);
  await loser.dump();
  await second.start('b');
  const winner = await openTables(second.store, `sqlite:${path}`);
  await winner.dump();
  await first.start('c');
  expect((await loser.tables.listRuns(ada, {}, ALL)).refusal.code).toBe('SERVICE_UNAVAILABLE');
  expect(loser.logged.warn).toEqual([expect.stringContaining('READ_MODEL_URL')]);
  expect(runIds(await winner.dump())).toEqual(['b']);
});

const at = '2030-01-01T00:00:00.000Z';

test.each([
  ['run-a', 1, { type: 'RunTeleported', at }],
  ['run-a', 1, { type: 'StepStarted', at, path: 'nowhere' }],
  ['run-a', 1, { type: 'StepScheduled', at, path: 'nameless', kind: 'model' }],
  ['run-a', 99, { type: 'RunWoken', at }],
  ['thread-t', 1, { type: 'ThreadTeleported', at }],
])('a bad event stops only the projector, just before it: %s, version %i, %j', async (stream, schemaVersion, event) => {
  const world = await openWorld();
  await world.start('a', { threadId: 't' });
  await world.start('b');
  const version = (await world.store.read(stream, 0)).length;
  await world.store.append(stream, version, [
    { id: 'bad', schemaVersion, correlationId: '', causationId: null, event },
  ]);
  await world.start('c');
  const { tables, logged } = await openTables(world.store);
  expect(await tables.caughtUp(LONG_WAIT_MS)).toBe(false);
  expect(logged.error).toEqual([expect.stringContaining(`event ${version + 1} of ${stream}`)]);
  expect(must(await tables.listRuns(ada, {}, ALL))).toMatchObject({
    rows: [{ run_id: 'b' }, { run_id: 'a' }],
    stale: true,
  });
  expect((await world.reply('c', 'Still here.')).status).toBe('success');
});

test('while the database is locked lists are stale, and afterwards nothing is missing', async () => {
  const [world, path] = [await openWorld(), temporaryPath()];
  const { tables, logged, dump } = await openTables(world.store, `sqlite:${path}`);
  await world.start('a');
  await dump();
  const lock = connect(path).exec('begin immediate');
  await world.start('b');
  expect(must(await tables.listRuns(ada, {}, ALL))).toMatchObject({ rows: [{ run_id: 'a' }], stale: true });
  expect(logged.warn).not.toEqual([]);
  lock.exec('rollback');
  expect(await dump()).toEqual(await rebuilt(world));
});

test('an outage of the store is retried, and not taken for a bad event', async () => {
  const world = await openWorld();
  const read = vi.fn(world.store.read);
  const head = vi.fn(world.store.head);
  const { tables, logged, dump } = await openTables({ ...world.store, read, head });
  await world.calling('r', [['ship', {}]]);
  await world.cancel('r');
  await world.report('r', 'main/call-1', { status: 'unknown' });
  await dump();
  head.mockRejectedValueOnce(new Error('down'));
  expect(must(await tables.listRuns(ada, {}, ALL)).stale).toBe(true);

  read.mockRejectedValueOnce(new Error('down')).mockRejectedValueOnce(new Error('down'));
  await world.report('r', 'main/call-1', { status: 'success', output: 'Late.' });
  expect(await dump()).toEqual(await rebuilt(world));
  expect(logged).toMatchObject({ debug: { length: 1 }, warn: { length: 1 }, error: [] });
});

test('stop answers those who wait, closes the database and leaves no timer', async () => {
  const world = await openWorld();
  const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length;
  const before = timers();
  const { tables, database, dump } = await openTables(world.store);
  await world.start('r');
  await dump();
  const never = await openTables({ ...world.store, head: () => new Promise(() => {}) });
  const waiting = never.tables.caughtUp(10 * LONG_WAIT_MS);
  await Promise.all([tables.stop(), tables.stop(), never.tables.stop()]);
  expect(await waiting).toBe(false);
  expect(timers()).toBeLessThanOrEqual(before);
  await expect(database.sql.selectFrom('runs').selectAll().execute()).rejects.toThrow('not open');
  expect((await tables.listRuns(ada, {}, ALL)).refusal.code).toBe('SERVICE_UNAVAILABLE');
});
