import { expect, test, vi } from 'vitest';
import { encodeRow } from '../../projections/tables/encoding.ts';
import { runs } from '../../projections/tables/schema.ts';
import { VIEWS } from '../../projections/tables/views/index.ts';
import { applyWrites } from '../../projections/tables/writes.ts';
import { query } from '../harness/databases.ts';
import { ALL, KINDS, must, onEach, openTables, openWorld, person, root, rowsIn } from './world.ts';

const HOSTILE = "a\0 \ud800 😀 \\u0000 \\' ? $1 \u001a '); drop table runs; --";
const NUMBERS = [1e308, Number.MAX_VALUE, -Number.MAX_VALUE, 5e-324, 2 ** 63, 2 ** 64, 1e21, 0.1 + 0.2, 1e-7, 19.99];
const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 1);

async function story(world) {
  const request = (id) => ({ threadId: id, input: HOSTILE, principal: person('ada', { tenant: 'acme' }) });
  const answers = {
    approved: { approved: true },
    edited: { approved: true, input: { n: 5 } },
    denied: { approved: false },
  };
  for (const [id, answer] of Object.entries(answers)) {
    const run = await world.calling(id, [['refund', { [HOSTILE]: HOSTILE }]], request(id));
    await world.answer(id, run.openWaits.first(), answer);
    if (answer.approved) {
      await world.review(id, 'main/call-1');
      await world.report(id, 'main/call-1', { status: 'success', output: { refunded: true } });
    }
    await world.reply(id, HOSTILE, { inputTokens: 3_000_000_000 });
    await world.close(id);
  }
  await world.calling('cancelled', [['refund', {}]]);
  await world.cancel('cancelled');
  await world.start('failed');
  await world.review('failed', 'main');
  await world.report('failed', 'main/turn-1', { status: 'failed', error: { code: 'model_error', message: HOSTILE } });
}

/** Each is the output of a tool, with what the tables hold for it. */
const AWKWARD = [
  [nested(31), nested(31)],
  [nested(32), { refold_omitted: 'too_deep' }],
  [NUMBERS, NUMBERS],
  [{ 'k\0': 1, 'k\ud800': 2 }, { 'k\uFFFD': 2 }],
  [{ ['k'.repeat(65_536)]: 1 }, { refold_omitted: 'too_large' }],
  ['', ''],
  [false, false],
  ['123', '123'],
];

onEach(KINDS, (emptyDatabase, kind) => {
  test('a whole story, and values that databases refuse, give the same rows as everywhere', async () => {
    vi.stubEnv('TZ', 'Asia/Kathmandu');
    const world = await openWorld();
    const { dump, tables, database, logged } = await openTables(world.store, await emptyDatabase());
    await story(world);
    await world.calling(
      'odd',
      AWKWARD.map((_, n) => ['lookup', { n }]),
    );
    for (const [at, [output]] of AWKWARD.entries()) {
      await world.report('odd', `main/call-${at + 1}`, { status: 'success', output });
    }
    await world.reply('odd', [['😀'.repeat(300), {}]], { inputTokens: 1e30, outputTokens: 1.5 });
    const owners = ['bob', 'Bob', 'bob ', '😀'.repeat(127)].map((id) => person(id, { tenant: '한'.repeat(255) }));
    for (const principal of owners) await world.start(principal.id.slice(0, 64), { principal });

    const rows = await dump();
    expect(rows).toEqual(await (await openTables(world.store)).dump());
    const steps = rows.run_steps.filter((row) => row.run_id === 'odd' && row.name === 'orders.lookup');
    expect(steps.map((row) => row.output)).toEqual(AWKWARD.map(([, held]) => held));
    expect(rows.runs.find((row) => row.run_id === 'odd')).toMatchObject({ input_tokens: null, output_tokens: null });
    expect(rows.interrupts.map((row) => row.decision).sort()).toEqual(['approved', 'approved', 'denied', null]);
    for (const who of owners)
      expect(must(await tables.listRuns(who, {}, ALL)).rows).toMatchObject([{ user_id: who.id }]);
    for (const { name } of VIEWS) await database.sql.selectFrom(name).selectAll().execute();

    const paged = [];
    for (let cursor = undefined; cursor !== null; ) {
      const page = must(await tables.listRuns(root, {}, { limit: 3, cursor }));
      paged.push(...page.rows);
      cursor = page.nextCursor;
    }
    expect(paged).toEqual(rows.runs.toSorted((one, other) => other.created_at.localeCompare(one.created_at)));
    const { agent_code: agentCode, updated_at: updatedFrom } = rows.runs.find((row) => row.run_id === 'edited');
    const filter = {
      owner: { id: 'ada', tenant: 'acme' },
      agentCode,
      statuses: ['success'],
      hasStarted: true,
      updatedFrom,
    };
    expect(must(await tables.listTasks(filter, { limit: 1 }))).toMatchObject({
      rows: [{ run_id: 'denied' }],
      total: 2,
    });
    const expired = async (what, before) => must(await tables.listExpired(what, before, ALL)).rows;
    expect(await expired('thread', '2031-01-01T00:00:00.000Z')).toEqual(['approved', 'edited', 'denied']);
    expect(await expired('run', '2031-01-01T00:00:00.000Z')).toEqual(['cancelled', 'failed']);
    expect(await expired('run', rows.runs.find((row) => row.run_id === 'failed').finished_at)).toEqual(['cancelled']);
    expect(logged).toMatchObject({ warn: [], error: [] });

    const extreme = {
      ...rows.runs[0],
      cost_usd: 1234.000000001,
      model: 'm'.repeat(256),
      finished_at: '+275760-09-13T00:00:00.000Z',
      // The most that a row holds, of the character that grows most when it is escaped.
      error_message: "'".repeat(7 * 1024 * 1024 - 10),
      input: null,
      output: 'x'.repeat(8 * 1024 * 1024),
    };
    const puts = new Map([[runs, [rows.runs[0], extreme].map((row) => encodeRow(database.dialect, runs, row))]]);
    await applyWrites(database.sql, database.dialect, { puts, removals: new Map() });
    const [{ error_message, ...held }] = (await rowsIn(database)).runs;
    expect(error_message === extreme.error_message).toBe(true);
    expect(held).toMatchObject({
      cost_usd: 1234.000000001,
      model: expect.stringMatching(/^m{238}…[0-9a-f]{16}$/),
      finished_at: '9999-12-31T23:59:59.999Z',
      output: { refold_omitted: 'too_large' },
    });
    vi.unstubAllEnvs();
  });

  if (kind === 'sqlite') return;

  test('processes that start together make one set of tables, with real types and comments', async () => {
    const [world, url] = [await openWorld(), await emptyDatabase()];
    await world.start('r');
    const all = await Promise.all([1, 2, 3].map(() => openTables(world.store, url)));
    for (const { dump, logged } of all) {
      expect((await dump()).runs).toHaveLength(1);
      expect(logged).toMatchObject({ warn: [], error: [] });
    }
    const columns = await query(
      url,
      kind === 'postgres'
        ? `select attname as name, format_type(atttypid, atttypmod) as type, col_description(attrelid, attnum) as comment
           from pg_attribute where attrelid = 'runs'::regclass and attnum > 0`
        : `select column_name as name, column_type as type, column_comment as comment from information_schema.columns
           where table_schema = database() and table_name = 'runs'`,
    );
    for (const { name, comment } of columns) expect(comment).toBe(runs.columns[name].comment);
    const types = ['created_at', 'cost_usd', 'input'].map((name) => columns.find((found) => found.name === name).type);
    expect(types).toEqual(
      {
        postgres: ['timestamp(3) with time zone', 'numeric(18,9)', 'jsonb'],
        mysql: ['datetime(3)', 'decimal(18,9)', 'json'],
        mariadb: ['datetime(3)', 'decimal(18,9)', 'longtext'],
      }[kind],
    );
    const [{ created_at }] = await query(url, 'select created_at from runs');
    expect(created_at.toISOString()).toBe((await world.load('r')).createdAt);
  });
});
