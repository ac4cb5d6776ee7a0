import { CompiledQuery } from 'kysely';
import { expect, test, vi } from 'vitest';
import { cursorOf } from '../../projections/tables/cursor.ts';
import { encodeRow } from '../../projections/tables/encoding.ts';
import { interrupts, runs, threads } from '../../projections/tables/schema.ts';
import { applyWrites, runAll } from '../../projections/tables/writes.ts';
import { ada, must, onEach, openTables, openWorld, person, root } from './world.ts';

const ROWS = 2000;
const LIMIT = 5;
const timeOf = (n) => new Date(Date.UTC(2030, 0, 1, 0, 0, n)).toISOString();

/** Every column has one common value and one rare one, since a planner errs differently on each. */
const varied = (row, n) => ({
  ...row,
  run_id: `r${n}`,
  interrupt_id: `i${n}`,
  user_id: n % 97 === 0 ? 'bob' : 'ada',
  tenant: [null, 'acme'][n % 2],
  agent_code: n % 89 === 0 ? 'rare' : 'support',
  created_at: timeOf(n),
  called_at: timeOf(n),
});

/** The most rows that any one step of the query's plan went through. */
async function rowsWalked({ sql, dialect }, kind, query) {
  const explain = {
    postgres: 'explain (analyze, format json)',
    mysql: 'explain analyze',
    mariadb: 'analyze format=json',
  };
  const { rows } = await sql.transaction().execute(async (transaction) => {
    await dialect.through(transaction, '', '');
    return transaction.executeQuery(CompiledQuery.raw(`${explain[kind]} ${query.sql}`, query.parameters));
  });
  const counts = /(?:Actual Rows":|Removed by Filter":|actual time=\S+ rows=|r_rows\\": )(\d+)/g;
  const found = [...JSON.stringify(rows).matchAll(counts)].map(([, count]) => Number(count));
  expect(found).not.toEqual([]);
  return Math.max(...found);
}

onEach(['postgres', 'mysql', 'mariadb'], (emptyDatabase, kind) => {
  test('a page goes through no more rows than it holds, for each audience, filter and cursor', async () => {
    const world = await openWorld();
    await world.calling('r', [['refund', {}]], { threadId: 't' });
    const { tables, database, dump } = await openTables(world.store, await emptyDatabase());
    const { sql, dialect } = database;
    const sample = await dump();
    const many = (table, more) => [
      table,
      Array.from({ length: ROWS }, (_, n) =>
        encodeRow(dialect, table, { ...varied(sample[table.name][0], n), ...more(n) }),
      ),
    ];
    const puts = new Map([
      many(runs, (n) => ({ thread_id: `t${n % 3}`, status: n % 83 === 0 ? 'failed' : 'success' })),
      many(threads, (n) => ({ thread_id: `t${n}` })),
      many(interrupts, (n) => ({ status: n % 3 === 0 ? 'open' : 'resolved' })),
    ]);
    await applyWrites(sql, dialect, { puts, removals: new Map() });
    await runAll(
      sql,
      [runs, threads, interrupts].map(({ name }) => dialect.analyze(name)),
    );

    const compile = vi.spyOn(Object.getPrototypeOf(sql.getExecutor()), 'compileQuery');
    const filters = {
      listRuns: [
        {},
        { threadId: 't1' },
        { agentCode: 'rare' },
        { status: 'failed' },
        { createdFrom: timeOf(100), createdBefore: timeOf(1500) },
        { agentCode: 'rare', status: 'failed' },
      ],
      listThreads: [{}, { agentCode: 'rare' }],
      listApprovals: [{}, { runId: 'r3' }],
    };
    const walks = [];
    for (const who of [ada, person('bob'), person('bob', { tenant: 'acme' }), root, { ...root, tenant: 'acme' }]) {
      for (const [list, filter] of Object.entries(filters).flatMap(([list, all]) => all.map((one) => [list, one]))) {
        const middle = cursorOf([timeOf(ROWS / 2), 'r', ...(list === 'listApprovals' ? [1] : [])]);
        for (const cursor of [undefined, middle]) {
          must(await tables[list](who, filter, { limit: LIMIT, cursor }));
          const query = compile.mock.results.findLast(({ value }) => value.sql.includes(' as size ')).value;
          walks.push({ who, list, filter, cursor, rows: await rowsWalked(database, kind, query) });
        }
      }
    }
    compile.mockRestore();
    expect(walks.filter(({ rows }) => rows > 3 * LIMIT)).toEqual([]);
  });
});
