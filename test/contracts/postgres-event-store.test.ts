import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { StoreUnavailable } from '../../commands/ports.ts';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { openPostgresRecords } from '../../src/adapters/event-store/postgres/index.ts';
import { storeOn } from '../../src/adapters/event-store/store.ts';
import { isInstalled, lacks, ownServer, query, scratchDatabase, sharedServer } from '../harness/databases.ts';
import { eventStoreContract } from './event-store.ts';
import { behindProxy } from './faulty-proxy.ts';
import { followUntil, insist, receive, wholeLog } from './log-reading.ts';
import { idsOf, newEvent, upTo } from './sample-events.ts';
import { closedAfterTest } from './temporary-folder.ts';

const newUrl = () => scratchDatabase('postgres');
const open = (url) => closedAfterTest(openEventStore(url));
const changed = (url, parts) => Object.assign(new URL(url), parts).href;
const tablesIn = async (url) =>
  (await query(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")).map(
    (row) => row.tablename,
  );
const listeners = (url) =>
  query(
    url,
    "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%' AND state = 'idle'",
  );

describe.skipIf(lacks('postgres'))('on PostgreSQL', () => {
  eventStoreContract(newUrl);

  describe('opening', () => {
    test("many can create the store at once, beside the user's own tables", async () => {
      const url = await newUrl();
      await query(url, 'CREATE TABLE events (mine text)');
      const stores = await Promise.all(upTo(6).map(() => open(url)));
      await Promise.all(stores.map((store, n) => store.append(`run-${n}`, 0, [newEvent()])));
      expect(await wholeLog(stores[0])).toHaveLength(6);
      expect(await tablesIn(url)).toEqual(['events', 'refold_events', 'refold_store']);
      expect(await query(url, 'SELECT * FROM refold_store')).toEqual([{ format: 1 }]);
    });

    test("an older refold's store gains today's procedure", async () => {
      const url = await newUrl();
      await open(url);
      await query(url, 'ALTER PROCEDURE refold_commit RENAME TO refold_append');
      const [store] = await Promise.all([open(url), open(url)]);
      expect(await store.append('run-1', 0, [newEvent()])).toMatchObject({ ok: true });
    });

    test('a newer format is refused and left untouched', async () => {
      const url = await newUrl();
      await query(url, 'CREATE TABLE refold_store AS SELECT 2 AS format');
      await expect(openEventStore(url)).rejects.toThrow(/format 2, and this refold reads up to 1\. Upgrade refold\.$/);
      expect(await tablesIn(url)).toEqual(['refold_store']);
    });

    test('an encoding that is not UTF8 is refused', async () => {
      const [server, name] = [sharedServer('postgres'), `refold_test_${randomBytes(6).toString('hex')}`];
      await query(server, `CREATE DATABASE ${name} TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'`);
      onTestFinished(() => query(server, `DROP DATABASE ${name} WITH (FORCE)`));
      const url = changed(server, { pathname: name });
      await expect(openEventStore(url)).rejects.toThrow(/encoding is LATIN1.*ENCODING 'UTF8'/);
      expect(await tablesIn(url)).toEqual([]);
    });

    test.each([
      [
        'an unknown database',
        () => ({ pathname: 'refold_test_absent' }),
        /does not exist\. Create it|refused the login/,
      ],
      ['an unknown user', () => ({ username: 'refold_test_nobody' }), /refused the login\. Check the user/],
    ])('%s gives one line that names the setting and no password', async (_, parts, advice) => {
      const url = changed(sharedServer('postgres'), { ...parts(), password: 'hunter2' });
      const { message } = await openEventStore(url).catch((error) => error);
      expect(message).toMatch(/^Cannot open postgres(ql)?:\/\/[^@]+ \(EVENT_STORE_URL\): .*\.$/);
      expect(message).toMatch(advice);
      expect(message).not.toContain('hunter2');
    });

    test('a user that may not create tables is told so, and can use a store with the documented grants', async () => {
      const [server, role] = [sharedServer('postgres'), `refold_test_${randomBytes(6).toString('hex')}`];
      await query(server, `CREATE ROLE ${role} LOGIN PASSWORD 'plain'`);
      onTestFinished(() => query(server, `DROP ROLE ${role}`));
      const url = await newUrl();
      const limited = changed(url, { username: role, password: 'plain' });
      await query(url, 'REVOKE CREATE ON SCHEMA public FROM PUBLIC');
      await expect(openEventStore(limited)).rejects.toThrow(/lacks a privilege/);
      await open(url);
      await query(
        url,
        `GRANT SELECT ON refold_store TO ${role}; GRANT SELECT, INSERT, DELETE ON refold_events TO ${role}`,
      );
      const store = await open(limited);
      await store.append('run-1', 0, [newEvent(), newEvent()]);
      await store.eraseBefore('run-1', 2);
      expect(await wholeLog(store)).toHaveLength(1);
    });
  });

  describe('committing', () => {
    test("64 appends share one commit, which is synchronous and reads the latest, whatever the database's defaults", async () => {
      const url = await newUrl();
      const name = new URL(url).pathname.slice(1);
      await query(
        url,
        `ALTER DATABASE ${name} SET synchronous_commit = off; ALTER DATABASE ${name} SET default_transaction_isolation = serializable`,
      );
      const store = await open(url);
      await query(
        url,
        `ALTER TABLE refold_events ADD sync text DEFAULT current_setting('synchronous_commit'),
        ADD isolation text DEFAULT current_setting('transaction_isolation')`,
      );
      await Promise.all(upTo(64).map((n) => store.append(`run-${n}`, 0, [newEvent()])));
      expect(
        await query(url, 'SELECT sync, isolation, count(*) FROM refold_events GROUP BY sync, isolation, xmin::text'),
      ).toEqual([{ sync: 'on', isolation: 'read committed', count: '64' }]);
    });

    test('a client that stalls in its commit keeps nobody waiting, and finds its answer by itself', async () => {
      const url = await newUrl();
      const proxy = await behindProxy(url);
      const [stalled, other] = [await open(proxy.url), await open(url)];
      await stalled.append('run-1', 0, [newEvent()]);
      proxy.swallowAnswers(true);
      const unanswered = stalled.append('run-1', 1, [newEvent()]);
      await expect.poll(() => other.read('run-1', 1)).toHaveLength(1);
      expect(await other.append('run-1', 2, [newEvent()])).toMatchObject({ ok: true });
      proxy.swallowAnswers(false);
      proxy.dropAll();
      expect(await unanswered).toMatchObject({ ok: true });
      expect(await wholeLog(other)).toHaveLength(3);
    });

    test('a server that hangs fails the call, and is used again once it answers', async () => {
      const url = await newUrl();
      await open(url);
      const proxy = await behindProxy(url);
      const store = await closedAfterTest(storeOn(await openPostgresRecords(proxy.url, 1500)));
      const event = newEvent();
      await insist(() => store.append('run-0', 0, []));
      proxy.swallowAnswers(true);
      for (const { reason } of await Promise.allSettled([store.append('run-1', 0, [event]), store.head()])) {
        expect(reason).toBeInstanceOf(StoreUnavailable);
        expect(reason.message).toMatch(/^The event store is unavailable: its server did not answer in time\./);
      }
      proxy.swallowAnswers(false);
      expect(await insist(() => store.append('run-1', 0, [event]))).toMatchObject({ ok: true });
      expect(idsOf(await wholeLog(store))).toEqual([event.id]);
    });

    test("the app's own type parsers do not change what is read", async () => {
      const { INT8, JSONB } = pg.types.builtins;
      for (const type of [INT8, JSONB]) {
        const original = pg.types.getTypeParser(type);
        onTestFinished(() => pg.types.setTypeParser(type, original));
        pg.types.setTypeParser(type, String);
      }
      const store = await open(await newUrl());
      await store.append('run-1', 0, [newEvent()]);
      expect(await store.read('run-1', 0)).toMatchObject([{ version: 1, schemaVersion: 1 }]);
    });
  });

  describe('waking', () => {
    test("another's commit wakes a subscriber with no poll, also after its listener was cut off", async () => {
      const url = await newUrl();
      const [reader, writer] = [await open(url), await open(url)];
      const setInterval = vi.spyOn(globalThis, 'setInterval').mockImplementationOnce(() => setTimeout(() => {}));
      onTestFinished(() => setInterval.mockRestore());
      const received = receive(reader, null, 1);
      const [[poll]] = setInterval.mock.calls;
      await expect.poll(() => listeners(url)).toHaveLength(1);
      const [{ pid }] = await listeners(url);
      await query(url, 'SELECT pg_terminate_backend($1)', [pid]);
      const newListeners = async () => (await listeners(url)).filter((row) => row.pid !== pid);
      await expect.poll(() => poll() ?? newListeners()).toHaveLength(1);
      await writer.append('run-1', 0, [newEvent()]);
      expect(await received).toHaveLength(1);
    });

    test('a commit that nobody is told of is found by the poll', async () => {
      const url = await newUrl();
      const store = await open(url);
      const received = receive(store, null, 1);
      await expect.poll(() => listeners(url)).toHaveLength(1);
      await query(
        url,
        `INSERT INTO refold_events (stream, version, at_ms, schema_version, size, id, type, correlation_id, facts)
        VALUES ('run-1', 1, 0, 1, 2, 'silent', 'Noted', '', '{}')`,
      );
      expect(idsOf(await received)).toEqual(['silent']);
    });
  });
});

test.skipIf(!isInstalled('postgres'))('a server that crashes under load loses nothing acknowledged', async () => {
  const server = await ownServer('postgres');
  // The store must not rely on the server's own setting.
  await query(server.url, `ALTER DATABASE ${new URL(server.url).pathname.slice(1)} SET synchronous_commit = off`);
  const store = await open(server.url);
  const [received, acknowledged] = [[], []];
  let isWriting = true;
  const following = followUntil(() => store, received, 'run-last');
  const writers = upTo(32).map(async (writer) => {
    for (let version = 0; isWriting; version += 2) {
      const events = [newEvent(), newEvent()];
      expect((await insist(() => store.append(`run-${writer}`, version, events))).ok).toBe(true);
      acknowledged.push(...idsOf(events));
    }
  });
  await expect.poll(() => acknowledged.length).toBeGreaterThan(1000);
  await server.crash();
  await expect(openEventStore(server.url)).rejects.toThrow(
    /EVENT_STORE_URL.*cannot be reached\. Check that it is running/,
  );
  const beforeCrash = acknowledged.length;
  await server.restart();
  await expect.poll(() => acknowledged.length).toBeGreaterThan(beforeCrash + 1000);
  isWriting = false;
  await Promise.all(writers);
  await store.append('run-last', 0, [newEvent()]);
  await following;
  expect(idsOf(received)).toEqual(idsOf(await wholeLog(store)));
  expect(idsOf(received.slice(0, -1)).sort()).toEqual(acknowledged.sort());
});
