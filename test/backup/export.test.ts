import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeExportFile } from '../../src/backup/export-file.ts';
import { exportLog } from '../../src/backup/export-log.ts';
import { HEADER_LINE } from '../../src/backup/format.ts';
import { requireStore } from '../../src/cli/require-store.ts';
import { expectMistake, project } from '../cli/refold.ts';
import { lacks, query, scratchDatabase } from '../harness/databases.ts';
import { scratchFolder } from '../harness/server.ts';
import { eventsOf, exported, idsOf, imported, storeAt, write } from './logs.ts';

/** Gives pages of two events, and lets something happen after each. */
const inSmallPages = (store, afterPage) => ({
  ...store,
  readAll: (after) => store.readAll(after, 2).finally(afterPage),
});

test('an export ends where an append ended, however much is written meanwhile', async () => {
  const [source, target] = [await storeAt(), await storeAt()];
  await write(source, 'run-a', 'a1', 'a2', 'a3');
  let pages = 0;
  const busy = inSmallPages(source, () => write(source, 'run-a', ...[1, 2, 3].map((at) => `${pages++}.${at}`)));
  await imported(await exported(busy), target.url);
  expect(await idsOf(target)).toEqual(['a1', 'a2', 'a3']);
});

test.each([1, 2])(
  'a run that is erased after page %i of an export is restored as erased, not as unfinished',
  async (at) => {
    const [source, target] = [await storeAt(), await storeAt()];
    await write(source, 'run-a', 'a1', 'a2', 'a3', 'a4');
    await write(source, 'run-b', 'b1');
    let pages = 0;
    const text = await exported(inSmallPages(source, () => ++pages === at && write(source, 'run-a', 'gone!')));
    await imported(text, target.url);
    expect(await idsOf(target)).toEqual(['b1', 'gone!']);
    expect(await eventsOf(target)).toEqual(await eventsOf(source));
  },
);

test('the file is private, appears only when complete, and outlives a failed export', async () => {
  const store = await storeAt();
  await write(store, 'run-a', 'a1');
  const folder = scratchFolder();
  const file = join(folder, 'backup.jsonl');
  await writeExportFile(
    file,
    exportLog(store, () => expect(readdirSync(folder)).not.toContain('backup.jsonl')),
  );
  expect(statSync(file).mode & 0o777).toBe(0o600);

  const failing = { ...store, readAll: () => Promise.reject(new Error('down')) };
  await expect(
    writeExportFile(
      file,
      exportLog(failing, () => {}),
    ),
  ).rejects.toThrow('down');
  expect(readdirSync(folder)).toEqual(['backup.jsonl']);
  expect(readFileSync(file, 'utf8')).toBe(await exported(store));
});

test('an export replaces an earlier one, and never the store or another file', async () => {
  const store = await storeAt();
  await write(store, 'run-a', 'a1');
  const save = (file) =>
    writeExportFile(
      file,
      exportLog(store, () => {}),
    );
  await expect(save(store.url.replace('sqlite:', ''))).rejects.toThrow('exists and is not an export');
  const earlier = join(scratchFolder(), 'backup.jsonl');
  writeFileSync(earlier, HEADER_LINE);
  await save(earlier);
  expect(readFileSync(earlier, 'utf8')).toContain('"a1"');
});

test.skipIf(lacks('postgres'))('a PostgreSQL database with no store is refused, and stays empty', async () => {
  const url = await scratchDatabase('postgres');
  const { refold } = project();
  for (const args of [['export'], ['pause', 'support', '--force'], ['rebuild']]) {
    expectMistake(await refold(args, { env: { EVENT_STORE_URL: url } }), /no store at postgres:.*EVENT_STORE_URL/);
  }
  expect(await query(url, "select tablename from pg_tables where schemaname = 'public'")).toEqual([]);
  await storeAt(url);
  await requireStore(url);
});
