import { describe, expect, test } from 'vitest';
import { StoreUnavailable } from '../../commands/ports.ts';
import { openCoordination } from '../../src/adapters/coordination/index.ts';
import { mysqlServer } from '../../src/adapters/coordination/mysql.ts';
import { postgresServer } from '../../src/adapters/coordination/postgres.ts';
import { serverCoordination } from '../../src/adapters/coordination/server.ts';
import { lacks, query, scratchDatabase } from '../harness/databases.ts';
import { coordinationContract, ESDB_URL, inStore } from './coordination.ts';
import { behindProxy } from './faulty-proxy.ts';
import { insist } from './log-reading.ts';
import { closedAfterTest } from './temporary-folder.ts';

const besideTables = (readModelUrl) => ({ eventStoreUrl: ESDB_URL, readModelUrl });

for (const kind of ['postgres', 'mysql', 'mariadb']) {
  const [urlsOf, serverAt] = kind === 'postgres' ? [inStore, postgresServer] : [besideTables, mysqlServer];

  describe.skipIf(lacks(kind))(`on ${kind}`, () => {
    coordinationContract(async () => urlsOf(await scratchDatabase(kind)));

    test('a table that is dropped comes back, and the index starts again', async () => {
      const url = await scratchDatabase(kind);
      const coordination = await closedAfterTest(openCoordination(besideTables(url)));
      await coordination.advance(null, '01', [], []);
      await query(url, 'DROP TABLE refold_due');
      expect(await coordination.listDue({ nowMs: 0, agentCodes: [], limit: 1 })).toEqual([]);
      expect(await coordination.checkpoint()).toBeNull();
    });

    test("an older refold's tables gain the columns that they lack", async () => {
      const url = await scratchDatabase(kind);
      const open = () => closedAfterTest(openCoordination(besideTables(url)));
      await open();
      await query(url, 'ALTER TABLE refold_heartbeats DROP COLUMN offer');
      await query(url, 'ALTER TABLE refold_due DROP COLUMN lane');
      const [coordination] = await Promise.all([open(), open()]);
      expect(await coordination.beat('a', 1000, 'code')).toMatchObject([{ offer: 'code' }]);
      expect(await coordination.listDue({ nowMs: 0, agentCodes: [], limit: 1 })).toEqual([]);
    });

    test('a server that hangs or drops fails the call, and is used again once it answers', async () => {
      const url = await scratchDatabase(kind);
      await closedAfterTest(openCoordination(urlsOf(url)));
      const proxy = await behindProxy(url);
      const options = { url, setting: 'READ_MODEL_URL', timeoutMs: 1500 };
      const coordination = await closedAfterTest(serverCoordination(serverAt(proxy.url), options));
      proxy.swallowAnswers(true);
      await expect(coordination.advance(null, '01', [], [])).rejects.toThrow(StoreUnavailable);
      proxy.swallowAnswers(false);
      expect(await insist(() => coordination.advance(null, '02', [], []))).toBe(true);
      proxy.refuse(true);
      proxy.dropAll();
      await expect(coordination.beat('a', 1000)).rejects.toThrow(StoreUnavailable);
      const withPassword = Object.assign(new URL(proxy.url), { password: 'hunter2' }).href;
      await expect(openCoordination(besideTables(withPassword))).rejects.toThrow(/^[^@\n]*Check READ_MODEL_URL\.$/);
      proxy.refuse(false);
      expect(await insist(() => coordination.beat('a', 1000))).toHaveLength(1);
    });
  });
}
