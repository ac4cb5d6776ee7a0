import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { openReadDatabase } from '../../src/adapters/read-model/index.ts';
import { QueryFailed, readOnlyQuery } from '../../src/adapters/read-only-query/index.ts';
import { asCsv } from '../../src/cli/sql/as-csv.ts';
import { asJson } from '../../src/cli/sql/as-json.ts';
import { asTable } from '../../src/cli/sql/as-table.ts';
import { catchUp } from '../../src/cli/sql/catch-up.ts';
import { readSettings } from '../../src/settings.ts';
import { event, sqliteUrl, storeAt } from '../backup/logs.ts';
import { expectMistake, project } from '../cli/refold.ts';
import { query, scratchDatabase } from '../harness/databases.ts';
import { scratchFolder } from '../harness/server.ts';
import { openBank } from '../library/bank.ts';
import { isMissing, KINDS, printed, rowsOf } from './story.ts';

/** A database with the table `digits`, of 0 to 9. */
async function digitsAt(kind) {
  const url = kind === 'sqlite' ? `sqlite:${join(scratchFolder(), 'read.db')}` : await scratchDatabase(kind);
  const { sql, close } = await openReadDatabase(url);
  await sql.schema.createTable('digits').addColumn('n', 'integer').execute();
  await sql
    .insertInto('digits')
    .values(Array.from({ length: 10 }, (_, n) => ({ n })))
    .execute();
  await close();
  return url;
}

const product = (count) => Array.from({ length: count }, (_, at) => `digits d${at}`).join(', ');

const WRITES = [
  'delete from digits',
  'delete from digits returning n',
  'drop table digits',
  'create table more (n int)',
].concat(['select 1; delete from digits', 'select 1; commit; drop table digits', 'truncate table digits']);

const OF_MYSQL = (file) => [
  `select n from digits into outfile '${file}'`,
  `select n into dumpfile '${file}' from digits limit 1`,
  `select 1 /*! into outfile '${file}' */`,
  'set session transaction read write',
  'set statement tx_read_only = 0 for delete from digits returning n',
  'optimize table digits',
  'with one as (select 1) delete from digits',
];

const OWN_WRITES = {
  sqlite: (file) => [
    `attach '${file}' as more`,
    `vacuum into '${file}'`,
    'pragma user_version = 7',
    'pragma journal_mode = delete',
  ],
  postgres: (file) => [
    `copy digits to '${file}'`,
    'set transaction read write',
    'select * into more from digits',
    'with gone as (delete from digits returning n) select * from gone',
    "select set_config('transaction_read_only', 'off', true)",
    `select lo_export(lo_from_bytea(0, 'x'), '${file}')`,
  ],
  mysql: OF_MYSQL,
  mariadb: OF_MYSQL,
};

for (const kind of KINDS) {
  describe.skipIf(isMissing(kind))(kind, () => {
    test('nothing but a query runs, and no file is written', async () => {
      const [url, folder] = [await digitsAt(kind), scratchFolder()];
      chmodSync(folder, 0o777);
      for (const text of [...WRITES, ...OWN_WRITES[kind](join(folder, 'out'))]) {
        await expect(rowsOf(url, text), text).rejects.toThrow(QueryFailed);
      }
      await expect(rowsOf(url, 'delete from digits')).rejects.toThrow('Only one SELECT');
      await expect(rowsOf(url, 'select * from more')).rejects.toThrow(/^The query failed: .*more/);
      expect(readdirSync(folder)).toEqual([]);
      const count =
        "-- Still there?\n/* all */ with d as (select * from digits) select count(*) as n, '; ?' as t from d;\n";
      expect(await rowsOf(url, count)).toEqual([{ n: 10, t: '; ?' }]);
    });

    test('numbers keep every digit, and columns of one name all stay', async () => {
      const url = await digitsAt(kind);
      const text = "select 9007199254740993 as n, -1.5 as n, '007' as n_2, null as x";
      expect(await printed(asJson, url, text)).toBe('[\n{"n":9007199254740993,"n_3":-1.5,"n_2":"007","x":null}\n]\n');
      expect(await printed(asCsv, url, text)).toBe('n,n,n_2,x\n9007199254740993,-1.5,007,\n');
      expect(await printed(asCsv, url, 'select n from digits where n < 0')).toBe('n\n');
      expect(await rowsOf(url, 'select n from digits where n < 0')).toEqual([]);
      if (kind === 'sqlite') return;
      const money = 'select cast(123456789012.000000001 as decimal(30, 9)) as usd';
      expect(await printed(asJson, url, money)).toContain('{"usd":123456789012.000000001}');
    });

    test('rows come page by page, so a reader can leave a large result', async () => {
      const url = await digitsAt(kind);
      expect(await rowsOf(url, `select d0.n from ${product(3)}`)).toHaveLength(1000);
      let count = 0;
      for await (const { rows } of readOnlyQuery(url, `select d0.n from ${product(5)}`)) {
        count += rows.length;
        if (count >= 500) break;
      }
      expect(count).toBe(500);
    });

    if (kind === 'sqlite') return;

    test('a server that refuses the login is named, without the password', async () => {
      const url = Object.assign(new URL(await scratchDatabase(kind)), { username: 'nobody', password: 'hunter2' }).href;
      const { message } = await catchUp(readSettings({ READ_MODEL_URL: url })).catch((error) => error);
      expect(message).toMatch(/^Cannot open .* \(READ_MODEL_URL\): /);
      expect(message).not.toContain('hunter2');
    });
  });
}

test.skipIf(isMissing('postgres'))('the log cannot be read from a PostgreSQL that it shares', async () => {
  const url = await digitsAt('postgres');
  await (await storeAt(url)).append('password-1', 0, [event('e1', 'HashStored', { hash: 'argon2-hash' })]);
  await query(url, 'create view innocent as select content from refold_events');
  for (const text of [
    'select * from refold_events',
    'select (select content from public."refold_events") from digits',
    'select * from innocent',
    'select * from pg_stats',
    "select query_to_xml('select * from refold' || '_events', true, true, '')",
    "values (pg_catalog.schema_to_xml /**/ ('public', true, true, '')::text::int)",
  ]) {
    await expect(rowsOf(url, text), text).rejects.toThrow(/^\S+ cannot (be read|run) here: [^<]*$/);
  }
  expect(await rowsOf(url, "select 'refold_events' as name where random() >= 0")).toEqual([{ name: 'refold_events' }]);
});

describe('text', () => {
  const TEXTS = ['=1+1', '+1', '-2', '@a', ' =1', '\tx', '＝1', 'a,"b"\nc', '', '\x1b[2J\x9b\u202e\r=1'];
  const output = async (format) =>
    printed(format, await digitsAt('sqlite'), `select ${TEXTS.map((text, at) => `'${text}' as "=${at}"`)}`);

  test('in CSV is never a formula or a control sequence', async () => {
    const [headings, row] = parse(await output(asCsv));
    expect(headings[0]).toBe("'=0");
    expect(row).toEqual([
      ...TEXTS.slice(0, 7).map((text) => `'${text}`),
      'a,"b"\nc',
      '',
      '\\u001b[2J\\u009b\\u202e\\u000d=1',
    ]);
  });

  test('in JSON is exact, and neither there nor in a table steers the terminal', async () => {
    const [json, table] = [await output(asJson), await output(asTable)];
    expect(Object.values(JSON.parse(json)[0])).toEqual(TEXTS);
    expect((json + table).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(table.trimEnd().split('\n')).toHaveLength(3);
  });
});

test('a table lines its columns up, and says when it stops short', async () => {
  const url = await digitsAt('sqlite');
  expect(await printed(asTable, url, 'select n * 100 as n, null as x from digits limit 2')).toBe(
    'n    x\n0    NULL\n100  NULL\n(2 rows)\n',
  );
  expect(await printed(asTable, url, `select d0.n from ${product(5)}`)).toMatch(/\(the first 10000 rows; --csv.*\)\n$/);
});

test('the command sees what was acknowledged, fails in one line, and warns when it has no log', async () => {
  const [bank, { refold, has }] = [await openBank(), project()];
  await bank.ask({ runId: 'r1' });
  // No projector has filled these tables yet.
  const env = {
    EVENT_STORE_URL: bank.env.EVENT_STORE_URL,
    READ_MODEL_URL: `sqlite:${join(scratchFolder(), 'read.db')}`,
  };
  const { stdout, ...rest } = await refold(['sql', '--json', 'select run_id, input from tool_audit'], { env });
  expect([JSON.parse(stdout), rest]).toEqual([[{ run_id: 'r1', input: { amount: 5 } }], { code: 0, stderr: '' }]);

  const [wrong, apart] = await Promise.all([
    refold(['sql', '--json', 'select\ncolour from runs'], { env }),
    refold(['sql', '--csv', 'select run_id from runs'], { env: { READ_MODEL_URL: env.READ_MODEL_URL } }),
  ]);
  expectMistake(wrong, 'no such column: colour');
  expect(apart).toEqual({
    code: 0,
    stdout: 'run_id\nr1\n',
    stderr: expect.stringMatching(/^refold: The tables may be out of date.*\n$/),
  });
  expect(has('.refold')).toBe(false);
});

test('tables that cannot catch up are reported, and with no store and no tables nothing is created', async () => {
  const store = await storeAt();
  await expect(catchUp(readSettings({ EVENT_STORE_URL: sqliteUrl() }))).rejects.toThrow('There is no store');
  await store.append('run-r1', 0, [event('e1', 'FromTheFuture')]);
  expect(await catchUp(readSettings({ EVENT_STORE_URL: store.url }), 100)).toBe('They are behind the log.');
});
