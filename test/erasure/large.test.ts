import { app, flow } from 'refold';
import { expect, test } from 'vitest';
import { catchUp } from '../../src/cli/sql/catch-up.ts';
import { readSettings } from '../../src/settings.ts';
import { exported, imported, sqliteUrl, storeAt } from '../backup/logs.ts';
import { rowsOf } from '../delegating/office.ts';
import { open } from '../harness/server.ts';
import { filesWithWord, POLL, WORD } from './clinic.ts';

const ITEMS = 1600;

test('facts that are larger than an append are kept, and the large text before them is not', async () => {
  const longName = 'each'.repeat(16);
  const wide = flow({
    name: 'wide',
    steps: (start) =>
      start.map(longName, {
        items: 'input.items',
        concurrency: 500,
        steps: (each) => each.step('step'.repeat(16), () => 1),
      }),
  });
  const { runtime, env } = await open(app({ flows: [wide] }));
  const input = { items: Array(ITEMS).fill(0), letter: WORD.repeat(200_000) };
  await runtime.run('wide', input, { runId: 'r', threadId: 't' });
  await expect.poll(async () => (await runtime.erase('t')).erased, POLL).toBe(true);
  const log = await storeAt(env.EVENT_STORE_URL);
  expect(JSON.stringify((await log.read('run-r', 0))[0]).length).toBeGreaterThan(1024 * 1024);
  const folder = env.EVENT_STORE_URL.slice('sqlite:'.length, -'events.db'.length);
  await expect.poll(() => filesWithWord(folder), { ...POLL, interval: 250 }).toEqual([]);

  const copy = { ...env, EVENT_STORE_URL: sqliteUrl() };
  await imported(await exported(log), copy.EVENT_STORE_URL);
  expect(await catchUp(readSettings(copy), POLL.timeout)).toBeUndefined();
  expect(rowsOf(copy, 'select count(*) as steps from analytics_run_steps')).toEqual([{ steps: 2 * ITEMS + 1 }]);
});
