import { expect, test } from 'vitest';
import { openCoordination } from '../../src/adapters/coordination/index.ts';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { coordinationContract } from './coordination.ts';
import { newEvent } from './sample-events.ts';
import { closedAfterTest, temporaryStorePath } from './temporary-folder.ts';

const newUrl = () => `sqlite:${temporaryStorePath()}`;

coordinationContract(newUrl);

test('it may be the first to open the file, and adds nothing to the log', async () => {
  const url = newUrl();
  const coordination = await closedAfterTest(openCoordination(url));
  await coordination.beat('a', 1000);
  const store = await closedAfterTest(openEventStore(url));
  expect(await store.head()).toBeNull();
  expect(await store.append('run-1', 0, [newEvent()])).toMatchObject({ ok: true });
});

test('in memory, each one is apart', async () => {
  const one = await closedAfterTest(openCoordination('sqlite::memory:'));
  const other = await closedAfterTest(openCoordination('sqlite::memory:'));
  await one.advance(null, '01', [], []);
  expect([await one.checkpoint(), await other.checkpoint()]).toEqual(['01', null]);
});
