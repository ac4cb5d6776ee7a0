import { readFileSync, writeFileSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { openReadDatabase } from '../../src/adapters/read-model/index.ts';
import { temporaryPath } from './world.ts';

const ONE_LINE_NAMING_THE_SETTING = /^[^\n]+ Check READ_MODEL_URL\.$/;

test.each([
  ['an event store', async (path) => (await openEventStore(`sqlite:${path}`)).close()],
  ["another app's database", (path) => new Sqlite(path).exec('create table messages (text)').close()],
  ['a file that is no database', (path) => writeFileSync(path, 'Dear diary. '.repeat(100))],
])('%s is refused untouched', async (_what, make) => {
  const path = temporaryPath();
  await make(path);
  const before = readFileSync(path);
  await expect(openReadDatabase(`sqlite:${path}`)).rejects.toThrow(ONE_LINE_NAMING_THE_SETTING);
  expect(readFileSync(path).equals(before)).toBe(true);
});

test('a URL of another kind is refused without showing its password', async () => {
  const { message } = await openReadDatabase('oracle://ada:hunter2@localhost/db').catch((error) => error);
  expect(message).toMatch(ONE_LINE_NAMING_THE_SETTING);
  expect(message).not.toContain('hunter2');
});
