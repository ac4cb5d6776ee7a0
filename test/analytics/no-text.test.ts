import { expect, onTestFinished, test } from 'vitest';
import { ALL_TABLES } from '../../projections/tables/all-tables.ts';
import { rebuildTables } from '../../projections/tables/index.ts';
import { VIEWS } from '../../projections/tables/views/index.ts';
import { openReadDatabase } from '../../src/adapters/read-model/index.ts';
import { catchUp } from '../../src/cli/sql/catch-up.ts';
import { readSettings } from '../../src/settings.ts';
import { storeAt } from '../backup/logs.ts';
import { wordsIn } from '../erasure/clinic.ts';
import { query } from '../harness/databases.ts';
import { KINDS, onEach, recordingLogger } from '../tables/world.ts';
import { analystAt, manual } from './accounts.ts';
import { PLANTED, plant } from './planted.ts';
import { rowsOf } from './story.ts';

const TABLE_NAMES = ALL_TABLES.map(({ name }) => name);
const ALLOWED = TABLE_NAMES.map((name) => `analytics_${name}`);

test.each(ALL_TABLES)('$name has an indexed tenant, and an analytics view that the manual lists', (table) => {
  expect(table.indexes.map(([first]) => first)).toContain('tenant');
  const view = VIEWS.find(({ name }) => name === `analytics_${table.name}`);
  const columns = Object.keys(view.columns);
  expect(columns).toContain('tenant');
  expect(columns.filter((name) => ['text', 'json'].includes(table.columns[name]?.type))).toEqual([]);
  expect(manual).toContain(`\n| \`${view.name}\` | ${columns.join(', ')} |\n`);
});

async function dump(url, names) {
  const found = {};
  for (const name of names) {
    const rows = await rowsOf(url, `select * from ${name}`);
    found[name] = rows.map(({ erased_at: _, ...row }) => JSON.stringify(row).replace('"erased"', '"active"')).sort();
  }
  return found;
}

async function rebuild(env) {
  const [database, log] = [await openReadDatabase(env.READ_MODEL_URL), await storeAt(env.EVENT_STORE_URL)];
  onTestFinished(() => database.close());
  await rebuildTables({ database, log, logger: recordingLogger() });
}

onEach(KINDS, (emptyDatabase) => {
  test("the manual's account reaches no text, and its rows outlive erasure and a rebuild", async () => {
    const owner = await emptyDatabase();
    const { env, erase } = await plant({ READ_MODEL_URL: owner });
    const settle = async () => expect(await catchUp(readSettings(env), 60_000)).toBeUndefined();
    await settle();
    expect(wordsIn(await dump(owner, TABLE_NAMES))).toEqual(PLANTED);

    const hasAccounts = !owner.startsWith('sqlite');
    const title = `No text, on ${owner.startsWith('mysql') ? 'MySQL' : 'PostgreSQL'}`;
    const analyst = hasAccounts ? await analystAt(owner, title) : owner;
    const before = await dump(analyst, ALLOWED);
    expect(wordsIn(before)).toEqual([]);
    expect(ALLOWED.filter((name) => before[name].length === 0)).toEqual([]);
    const joined = `select s.name, s.status from analytics_run_steps s
      join analytics_runs r on r.run_ref = s.run_ref join analytics_threads t on t.thread_ref = r.thread_ref
      where s.step_type = 'tool' and r.status = 'success' order by s.sequence`;
    expect((await rowsOf(analyst, joined)).map(Object.values)).toEqual([
      ['clinic.scan', 'success'],
      ['clinic.fail', 'failed'],
      ['clinic.prescribe', 'success'],
      [null, 'refused'],
    ]);

    const reports = `select count(*) as calls, count(approved_by) as approved from tool_audit`;
    const [audit, daily] = [await rowsOf(owner, reports), await dump(owner, ['daily_runs'])];
    await erase();
    await settle();
    expect(await dump(analyst, ALLOWED)).toEqual(before);
    const left = wordsIn(await dump(owner, ['messages', 'interrupts', 'delegations', 'evaluations']));
    expect(left).toEqual(['runid', 'threadid', 'trace']);
    await rebuild(env);
    expect(await dump(analyst, ALLOWED)).toEqual(before);
    expect([await rowsOf(owner, reports), await dump(owner, ['daily_runs'])]).toEqual([audit, daily]);
    if (!hasAccounts) return;

    const schema = owner.startsWith('mysql') ? 'database()' : 'current_schema()';
    const listed = `select table_name as name from information_schema.tables where table_schema = ${schema}`;
    const others = (await query(owner, listed)).map(({ name }) => name).filter((name) => !ALLOWED.includes(name));
    expect(others).toEqual(expect.arrayContaining(TABLE_NAMES));
    for (const name of others) await expect(query(analyst, `select * from ${name}`), name).rejects.toThrow('denied');
    await expect(query(analyst, 'delete from analytics_users')).rejects.toThrow();
  });
});
