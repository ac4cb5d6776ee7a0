import { expect, test } from 'vitest';
import { readOnlyQuery } from '../../src/adapters/read-only-query/index.ts';
import { catchUp } from '../../src/cli/sql/catch-up.ts';
import { readSettings } from '../../src/settings.ts';
import { expectMistake, project } from '../cli/refold.ts';
import { lacks, scratchDatabase } from '../harness/databases.ts';
import { answer, openBank } from '../library/bank.ts';
import { event, eventsOf, exported, imported, sqliteUrl, storeAt } from './logs.ts';

const HOSTILE = 'nul\0 half\ud800 \u2028\r\n"\\ \x1b[2J\x9b \u202e 😀 \'); drop table runs; --';

async function rowsAt(url) {
  const settings = readSettings({ EVENT_STORE_URL: url });
  expect(await catchUp(settings)).toBeUndefined();
  const parsed = (cell) =>
    JSON.parse(cell?.json ?? JSON.stringify(cell), (_key, v) => (typeof v === 'boolean' ? +v : v));
  const tables = {};
  for (const table of ['threads', 'messages', 'runs', 'run_steps', 'interrupts']) {
    tables[table] = [];
    for await (const { rows } of readOnlyQuery(settings.readModelUrl, `select * from ${table} order by 1, 2, 3`)) {
      tables[table].push(...rows.map((row) => row.map(parsed)));
    }
  }
  return tables;
}

test.skipIf(lacks('postgres'))('a log moves from SQLite to PostgreSQL and back, and its runs go on', async () => {
  const options = { tool: { approval: true } };
  const laptop = await openBank(options);
  const waiting = await laptop.runtime.run('teller', HOSTILE, { threadId: 'kept', runId: 'kept' });
  await laptop.runtime.run('teller', 'a secret', { threadId: 'erased', runId: 'erased' });
  expect(await laptop.runtime.erase('erased')).toEqual({ erased: true });
  await laptop.runtime.stop();
  const large = JSON.parse(`{"__proto__":1,"z":"${'é😀'.repeat(900_000)}","a":null}`);
  await laptop.log.append('note-1', 0, [event('large', 'Noted', large)]);
  await laptop.log.append(`note-${HOSTILE}`, 0, [event(HOSTILE, 'Noted', { text: HOSTILE })]);
  await laptop.log.append('note-1', 1, [event('small')]);
  const text = await exported(laptop.log);
  expect(text).not.toContain('a secret');

  const url = await scratchDatabase('postgres');
  await imported(text, url);
  const postgres = await storeAt(url);
  expect((await exported(postgres)) === text).toBe(true);
  const rows = await rowsAt(laptop.env.EVENT_STORE_URL);
  expect(rows.interrupts).toHaveLength(2);
  expect(await rowsAt(url)).toEqual(rows);

  const server = await openBank({ ...options, env: { EVENT_STORE_URL: url } });
  const ended = await server.runtime.resume(waiting.id, [answer(waiting.interrupts[0], { approved: true })]);
  expect([ended.status, laptop.ran.length, server.ran.length]).toEqual(['success', 0, 1]);
  await server.runtime.stop();

  const back = await storeAt();
  await imported(await exported(postgres), back.url);
  expect(await eventsOf(back)).toEqual(await eventsOf(postgres));
  expect(await rowsAt(back.url)).toEqual(await rowsAt(url));
});

test('the commands export to a file or a pipe, beside a running server, and import from either', async () => {
  const bank = await openBank();
  await bank.runtime.run('teller', HOSTILE);
  const events = await eventsOf(bank.log);
  const [env, { refold, lines }] = [{ EVENT_STORE_URL: bank.env.EVENT_STORE_URL }, project()];
  const [saved, piped] = await Promise.all([
    refold(['export', 'log.jsonl', '--json'], { env }),
    refold(['export'], { env }),
  ]);
  expect(JSON.parse(saved.stdout)).toEqual({ exported: events.length });
  expect(piped).toEqual({
    code: 0,
    stdout: `${lines('log.jsonl').join('\n')}\n`,
    stderr: `Exported ${events.length} events.\n`,
  });
  expect(piped.stdout).not.toMatch(/[\x9b\u202e\u2028]/);

  const target = { EVENT_STORE_URL: sqliteUrl() };
  expect(await refold(['import'], { env: target, input: piped.stdout })).toMatchObject({ code: 0, stdout: '' });
  const again = await refold(['import', 'log.jsonl', '--json'], { env: target });
  expect(JSON.parse(again.stdout)).toEqual({ imported: 0, skipped: events.length });
  expect(await eventsOf(await storeAt(target.EVENT_STORE_URL))).toEqual(events);
});

test('in the wrong folder, the commands say so and create nothing', async () => {
  const { refold, has } = project();
  const [exporting, importing] = await Promise.all([refold(['export', 'log.jsonl']), refold(['import', 'old.jsonl'])]);
  expectMistake(exporting, 'There is no store at .refold/events.db');
  expectMistake(importing, 'Cannot read old.jsonl: ENOENT');
  expect([has('.refold'), has('log.jsonl')]).toEqual([false, false]);
});
