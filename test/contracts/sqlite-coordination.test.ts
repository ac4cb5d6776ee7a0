import { readdirSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { openCoordination } from '../../src/adapters/coordination/index.ts';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { coordinationContract, ESDB_URL, inStore } from './coordination.ts';
import { newEvent } from './sample-events.ts';
import { closedAfterTest, temporaryFolder, temporaryStorePath } from './temporary-folder.ts';

const newUrl = () => `sqlite:${temporaryStorePath()}`;

describe("in the store's file", () => coordinationContract(() => inStore(newUrl())));
describe('beside the tables', () => coordinationContract(() => ({ eventStoreUrl: ESDB_URL, readModelUrl: newUrl() })));

test('it may be the first to open the file, and adds nothing to the log', async () => {
  const url = newUrl();
  const coordination = await closedAfterTest(openCoordination(inStore(url)));
  await coordination.beat('a', 1000);
  const store = await closedAfterTest(openEventStore(url));
  expect(await store.head()).toBeNull();
  expect(await store.append('run-1', 0, [newEvent()])).toMatchObject({ ok: true });
});

test("with EventStoreDB it leaves the tables' own file alone", async () => {
  const folder = temporaryFolder();
  await (await openCoordination({ eventStoreUrl: ESDB_URL, readModelUrl: `sqlite:${folder}/read.db` })).close();
  expect(readdirSync(folder)).toEqual(['read.db.workers']);
});

test.each(['sqlite::memory:', ESDB_URL])('in memory, each one for %s is apart', async (eventStoreUrl) => {
  const one = await closedAfterTest(openCoordination(inStore(eventStoreUrl)));
  const other = await closedAfterTest(openCoordination(inStore(eventStoreUrl)));
  await one.advance(null, '01', [], []);
  expect([await one.checkpoint(), await other.checkpoint()]).toEqual(['01', null]);
});

test("an older refold's tables gain the columns that they lack", async () => {
  const path = temporaryStorePath();
  const open = () => closedAfterTest(openCoordination(inStore(`sqlite:${path}`)));
  await open();
  new Sqlite(path).exec('ALTER TABLE heartbeats DROP COLUMN offer; ALTER TABLE due DROP COLUMN lane').close();
  expect(await (await open()).beat('a', 1000, 'code')).toMatchObject([{ offer: 'code' }]);
});
