import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { StoreUnavailable } from '../../commands/ports.ts';
import { openCoordination } from '../../src/adapters/coordination/index.ts';
import { MAX_GROUP_APPENDS, MAX_GROUP_BYTES } from '../../src/adapters/event-store/group-commits.ts';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { openStoreFile } from '../../src/adapters/event-store/sqlite/file.ts';
import { sqliteRecords } from '../../src/adapters/event-store/sqlite/records.ts';
import { storeOn } from '../../src/adapters/event-store/store.ts';
import { inStore } from './coordination.ts';
import { eventStoreContract } from './event-store.ts';
import { receive } from './log-reading.ts';
import { eventOfSize, idsOf, MIB, newEvent, upTo } from './sample-events.ts';
import { closedAfterTest, temporaryFolder, temporaryStorePath } from './temporary-folder.ts';

eventStoreContract(() => `sqlite:${temporaryStorePath()}`);

/** A store whose connection and records a test can look at. */
async function openedUp() {
  const database = openStoreFile(`sqlite:${temporaryStorePath()}`, { durable: true });
  const records = sqliteRecords(database);
  return { database, records, store: await closedAfterTest(storeOn(records)) };
}

/** In the write-ahead log, the frame that ends a commit holds the database's size, and any other holds zero. */
function commitsIn({ name }) {
  const wal = readFileSync(`${name}-wal`);
  const frameBytes = 24 + wal.readUInt32BE(8);
  let commits = 0;
  for (let frame = 32; frame < wal.length; frame += frameBytes) if (wal.readUInt32BE(frame + 4) > 0) commits += 1;
  return commits;
}

function runSql(path, sql) {
  new Sqlite(path).exec(sql).close();
}

describe('opening', () => {
  test('it creates missing folders and files, private to the user', async () => {
    const folder = join(temporaryFolder(), 'a', 'b');
    await closedAfterTest(openEventStore(`sqlite:${folder}/events.db`));
    const mode = (name) => statSync(join(folder, name)).mode & 0o777;
    expect(['.', 'events.db', 'events.db-wal', 'events.db-shm'].map(mode)).toEqual([0o700, 0o600, 0o600, 0o600]);
  });

  test('a store in memory works, apart from any other', async () => {
    const one = await closedAfterTest(openEventStore('sqlite::memory:'));
    const other = await closedAfterTest(openEventStore('sqlite::memory:'));
    const received = receive(one, null, 1);
    await one.append('run-1', 0, [newEvent()]);
    expect(await received).toHaveLength(1);
    expect(await other.head()).toBeNull();
  });

  test.each(['', 'events.db', 'sqlite:', 'sqlite: ', 'sqlite://data/events.db', 'other://ada:secret@localhost/db'])(
    'the URL "%s" is refused without being shown',
    (url) =>
      expect(openEventStore(url)).rejects.toMatchObject({
        message: 'Cannot open the database: its URL must be sqlite:PATH or sqlite::memory:. Check EVENT_STORE_URL.',
      }),
  );

  test('a folder is refused by name', async () => {
    const folder = temporaryFolder();
    await expect(openEventStore(`sqlite:${folder}`)).rejects.toThrow(`Cannot open ${folder}: `);
  });

  test.each([
    ['a text file', (path) => writeFileSync(path, 'Dear diary\n'), /not a database\. Check EVENT_STORE_URL\.$/],
    ["another program's database", (path) => runSql(path, 'CREATE TABLE events (x)'), /not a refold event store/],
    [
      'a store in a newer format',
      async (path) => {
        await (await openEventStore(`sqlite:${path}`)).close();
        runSql(path, 'PRAGMA user_version = 2');
      },
      /format 2, and this refold reads up to 1\. Upgrade refold/,
    ],
  ])('%s is refused and left untouched', async (_, create, message) => {
    const path = temporaryStorePath();
    await create(path);
    const before = readFileSync(path);
    await expect(openEventStore(`sqlite:${path}`)).rejects.toThrow(message);
    await expect(openCoordination(inStore(`sqlite:${path}`))).rejects.toThrow(message);
    expect(readFileSync(path).equals(before)).toBe(true);
    expect(readdirSync(dirname(path))).toEqual(['events.db']);
  });

  test('the log syncs every commit, and coordination beside it syncs its checkpoints', async () => {
    const pragma = vi.spyOn(Sqlite.prototype, 'pragma');
    onTestFinished(() => pragma.mockRestore());
    const url = `sqlite:${temporaryStorePath()}`;
    const store = await closedAfterTest(openEventStore(url));
    const coordination = await closedAfterTest(openCoordination(inStore(url)));
    await Promise.all([store.append('run-1', 0, [newEvent()]), coordination.beat('a', 1000)]);
    const settings = [...new Set(pragma.mock.contexts)].map((connection) =>
      ['journal_mode', 'synchronous', 'fullfsync'].map((name) => connection.pragma(name, { simple: true })),
    );
    const [NORMAL, FULL] = [1, 2];
    expect(settings).toEqual([
      ['wal', FULL, 1],
      ['wal', NORMAL, 1],
    ]);
  });
});

describe('committing', () => {
  test.each([
    ['64 appends share one commit', 64, 2, 1],
    ['a group is bounded in count', MAX_GROUP_APPENDS + 1, 2, 2],
    ['a group is bounded in bytes', 9, MAX_GROUP_BYTES / 8, 2],
  ])('%s', async (_, appends, size, commits) => {
    const { database, store } = await openedUp();
    database.pragma('wal_autocheckpoint = 0');
    const before = commitsIn(database);
    await Promise.all(upTo(appends).map((n) => store.append(`run-${n}`, 0, [eventOfSize(size)])));
    expect(commitsIn(database) - before).toBe(commits);
  });

  test('a failed commit rejects its whole group, keeps none of it, and can be sent again', async () => {
    const { database, store } = await openedUp();
    const events = [newEvent(), eventOfSize(MIB / 2)];
    const send = () => Promise.allSettled(events.map((event, n) => store.append(`run-${n}`, 0, [event])));
    database.pragma('max_page_count = 20');
    for (const { reason } of await send()) {
      expect(reason).toBeInstanceOf(StoreUnavailable);
      expect(reason.message).toBe('The event store is unavailable: its disk is full. Free some space and try again.');
      expect(reason.cause.code).toBe('SQLITE_FULL');
    }
    expect(await store.head()).toBeNull();
    database.pragma('max_page_count = 1000');
    expect(await send()).toMatchObject([{ value: { ok: true } }, { value: { ok: true } }]);
  });

  test('a position is not used again after its event is deleted', async () => {
    const { database, store } = await openedUp();
    await store.append('run-1', 0, [newEvent()]);
    const erased = await store.head();
    database.exec('DELETE FROM events; DELETE FROM streams');
    const later = newEvent();
    await store.append('run-2', 0, [later]);
    expect(idsOf(await store.readAll(erased, 10))).toEqual([later.id]);
  });

  test("this process's commit wakes a subscriber with no poll, and no poll outlives it", async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => vi.useRealTimers());
    const { store } = await openedUp();
    const received = receive(store, null, 1);
    expect(vi.getTimerCount()).toBe(1);
    await store.append('run-1', 0, [newEvent()]);
    expect(await received).toHaveLength(1);
    expect(vi.getTimerCount()).toBe(0);
  });

  test('200 turns of a conversation take under 1.8 MB', async () => {
    const { database, store } = await openedUp();
    const facts = { type: 'StepSucceeded', path: 'support/turn-1/call-1', attempt: 1, usage: { in: 1000, out: 200 } };
    const step = (n) =>
      newEvent({ ...facts, content: n % 3 ? undefined : { text: 'x'.repeat(1024) } }, { causationId: newEvent().id });
    for (const _ of upTo(200)) await store.append(`run-${randomUUID()}`, 0, upTo(13).map(step));
    await store.close();
    expect(statSync(database.name).size).toBeLessThan(1_800_000);
  });
});

describe('erasing', () => {
  const secret = (n, length) => newEvent({ content: { text: `<secret-${n}>`.repeat(Math.ceil(length / 12)) } });
  // Another process reads the files, because closing one here would drop this process's locks on it.
  const secretsIn = ({ name }) =>
    new Set(
      spawnSync('cat', [name, `${name}-wal`], { encoding: 'latin1', maxBuffer: 100 * MIB })
        .stdout.match(/(?<=<secret-)\d+(?=>)/g)
        ?.map(Number),
    );

  test('the text leaves the files, however streams share their pages', async () => {
    const { database, store } = await openedUp();
    const streams = upTo(300);
    const lengths = fc
      .sample(fc.noBias(fc.integer({ min: 1, max: 80 })), { seed: 1, numRuns: 3000 })
      .map((n) => n * n * (n % 4 ? 0.1 : 1));
    for (const version of upTo(10)) {
      await Promise.all(streams.map((n) => store.append(`run-${n}`, version - 1, [secret(n, lengths.pop())])));
    }
    await store.append('run-1', 10, [secret(1, 2 * MIB)]);
    const kept = new Set(streams);
    const [order] = fc.sample(fc.shuffledSubarray(streams, { minLength: streams.length }), { seed: 1, numRuns: 1 });
    for (const n of order) {
      const version = n === 1 ? 11 : 10;
      await store.append(`run-${n}`, version, [newEvent()]);
      await store.eraseBefore(`run-${n}`, version + 1);
      kept.delete(n);
      if (kept.size % 50 === 0) expect(secretsIn(database)).toEqual(kept);
    }
  });

  test('the documented statements give the space back', async () => {
    const { database, store } = await openedUp();
    await store.append('run-1', 0, [...upTo(200).map(() => secret(1, 3000)), newEvent()]);
    await store.eraseBefore('run-1', 201);
    const kept = await store.readAll(null, 10);
    await store.close();
    runSql(database.name, 'DELETE FROM events WHERE stream_id = 0; VACUUM;');
    expect(statSync(database.name).size).toBeLessThan(50_000);
    expect(await (await closedAfterTest(openEventStore(`sqlite:${database.name}`))).readAll(null, 10)).toEqual(kept);
  });

  test('a long reader does not hold it up, and the text leaves once that reader is done', async () => {
    const { database, store } = await openedUp();
    await store.append('run-1', 0, [secret(1, 100), newEvent()]);
    const reader = await closedAfterTest(new Sqlite(database.name));
    reader.exec('BEGIN; SELECT count(*) FROM events');
    await store.eraseBefore('run-1', 2);
    expect(secretsIn(database)).toEqual(new Set([1]));
    reader.exec('COMMIT');
    await expect.poll(() => secretsIn(database)).toEqual(new Set());
  });
});

describe('chunks', () => {
  test.each([
    ['one event of 30 MB', () => [eventOfSize(30_000_000)]],
    ['many mid-sized events', () => upTo(1500).map(() => eventOfSize(3000))],
    ['text of three bytes a character', () => [newEvent({ content: { text: '語'.repeat(MIB * 0.75) } })]],
  ])('no underlying append exceeds 1 MiB for %s, and a repeat makes none', async (_, makeEvents) => {
    const { records, store } = await openedUp();
    const append = vi.spyOn(records, 'append');
    const events = makeEvents();
    await store.append('run-1', 0, events);
    const appends = append.mock.calls.map(([each]) => each);
    expect(new Set(appends.map(({ stream }) => stream))).toEqual(new Set(['chunks-run-1', 'run-1']));
    expect(Math.max(...appends.map((each) => Buffer.byteLength(JSON.stringify(each))))).toBeLessThanOrEqual(MIB);
    expect(await store.append('run-1', 0, events)).toMatchObject({ ok: true });
    expect(append.mock.calls.length).toBe(appends.length);
  });

  test('a missing chunk fails the read rather than shortening the text', async () => {
    const { database, store } = await openedUp();
    await store.append('run-1', 0, [eventOfSize(2 * MIB)]);
    database.exec("DELETE FROM events WHERE type = 'Chunk' AND version = 3");
    await expect(store.read('run-1', 0)).rejects.toThrow('Cannot read event 1 of run-1: chunk 3 is missing.');
  });
});
