import { sql } from 'kysely';
import { expect, test, vi } from 'vitest';
import { maySee } from '../../aggregates/principal.ts';
import { maySeeWait } from '../../aggregates/run/answers.ts';
import { cursorOf } from '../../projections/tables/cursor.ts';
import { ALL, ada, must, openTables, openWorld, person, root } from './world.ts';

const column = (page, name) => must(page).rows.map((row) => row[name]);

async function pagesOf(list, limit, name, cursor = undefined) {
  const page = await list({ limit, cursor });
  const { nextCursor } = must(page);
  return [column(page, name), ...(nextCursor === null ? [] : await pagesOf(list, limit, name, nextCursor))];
}

test('a list sees the write before it, newest first, and filters', async () => {
  const world = await openWorld();
  const { tables } = await openTables(world.store);
  expect(must(await tables.listRuns(ada, {}, ALL))).toEqual({ rows: [], nextCursor: null, stale: false });
  await world.start('b', { threadId: 'y' });
  await world.start('c', { threadId: 'x', agentCode: 'billing' });
  await world.start('a');
  await world.reply('a', 'Done.');
  const runs = async (filter) => column(await tables.listRuns(ada, filter, ALL), 'run_id');
  expect(await runs({})).toEqual(['a', 'c', 'b']);
  expect(await runs({ threadId: 'y' })).toEqual(['b']);
  expect(await runs({ threadId: 'Y' })).toEqual([]);
  expect(await runs({ status: 'success' })).toEqual(['a']);
  expect(await runs({ agentCode: 'support', status: 'queued' })).toEqual(['b']);
  expect(column(await tables.listThreads(ada, {}, ALL), 'thread_id')).toEqual(['x', 'y']);
  expect(column(await tables.listThreads(ada, { agentCode: 'support' }, ALL), 'thread_id')).toEqual(['y']);
});

test('paging neither skips nor repeats runs of the same millisecond while more arrive', async () => {
  const world = await openWorld({ tickMs: 0 });
  const { tables } = await openTables(world.store);
  for (const id of 'cadb') await world.start(id);
  async function list(paging) {
    const page = await tables.listRuns(ada, {}, paging);
    world.skip(1);
    await world.start(undefined);
    return page;
  }
  expect(await pagesOf(list, 2, 'run_id')).toEqual([
    ['d', 'c'],
    ['b', 'a'],
  ]);
});

test('a page of large rows ends early, and a row over the bound is a page by itself', async () => {
  const world = await openWorld();
  const { tables, dump } = await openTables(world.store);
  for (const [id, megabytes] of Object.entries({ a: 1.5, b: 1.5, c: 1.5, d: 5, e: 0.001 })) {
    await world.start(id, { input: 'x'.repeat(megabytes * 1e6) });
  }
  await dump();
  const pages = await pagesOf((paging) => tables.listRuns(ada, {}, paging), 100, 'run_id');
  expect(pages).toEqual([['e'], ['d'], ['c', 'b'], ['a']]);
});

test('approvals are the open questions for a person, oldest first and in the order of their calls', async () => {
  const world = await openWorld();
  const { tables } = await openTables(world.store);
  const client = { tools: [{ name: 'locate', description: '', inputSchema: {} }] };
  const refunds = [1, 2, 3].map((n) => ['refund', { n }]);
  const first = await world.calling('z', [...refunds, ['locate', {}]], { client });
  await world.answer(
    'z',
    first.waits.findKey((wait) => wait.input.n === 2),
    { approved: false },
  );
  await world.calling('a', [['ship', { n: 4 }]]);
  await world.claim('a');
  await world.review('a', 'main/call-1');
  const pages = await pagesOf((paging) => tables.listApprovals(ada, {}, paging), 1, 'input');
  expect(pages).toEqual([[{ n: 1 }], [{ n: 3 }], [{ n: 4 }]]);
  expect(column(await tables.listApprovals(ada, { runId: 'a' }, ALL), 'reason')).toEqual(['tool_outcome_unknown']);
});

test('every kind of caller is listed exactly what the aggregates let them see', async () => {
  const world = await openWorld();
  const { tables } = await openTables(world.store);
  const tenants = [undefined, 'acme', 'ACME', 'x\uFFFD'];
  const calls = ['refund', 'credit'].map((name) => [name, {}]);
  const runs = [];
  for (const principal of ['ada', 'Ada', 'x\uFFFD'].flatMap((id) => tenants.map((tenant) => person(id, { tenant })))) {
    runs.push(await world.calling(`r${runs.length}`, calls, { principal, threadId: `r${runs.length}` }));
  }
  const grants = [[], ['admin']].flatMap((roles) =>
    [[], ['other'], ['other', 'credits'], ['*']].map((scopes) => ({ roles, scopes })),
  );
  const callers = ['ada', 'stranger', 'x\uFFFD', 'x\ud800', 'x\0'].flatMap((id) =>
    [...tenants, '', 'x\0'].flatMap((tenant) => grants.map((grant) => person(id, { tenant, ...grant }))),
  );
  for (const who of callers) {
    const seen = runs.filter((run) => maySee(who, run.principal)).map((run) => run.id);
    const waits = runs.flatMap((run) => [...run.waits.filter((wait) => maySeeWait(who, run, wait)).keys()]);
    expect(column(await tables.listRuns(who, {}, ALL), 'run_id').reverse()).toEqual(seen);
    expect(column(await tables.listThreads(who, {}, ALL), 'thread_id').reverse()).toEqual(seen);
    expect(column(await tables.listApprovals(who, {}, ALL), 'interrupt_id').sort()).toEqual(waits.sort());
  }
});

test.each([
  ['cursor', { limit: 1, cursor: '' }],
  ['cursor', { limit: 1, cursor: 'not a cursor' }],
  ['cursor', { limit: 1, cursor: cursorOf(['yesterday', 'r']) }],
  ['cursor', { limit: 1, cursor: cursorOf(['2030-01-01T00:00:00.000Z', {}]) }],
  ['cursor', { limit: 1, cursor: cursorOf(['2030-01-01T00:00:00.000Z', 'r', 1]) }],
  ['limit', { limit: 0 }],
  ['limit', { limit: Number.NaN }],
])('a bad %s is refused by name: %j', async (field, paging) => {
  const { tables } = await openTables((await openWorld()).store);
  const { refusal } = await tables.listRuns(ada, {}, paging);
  expect(refusal).toMatchObject({ code: 'VALIDATION_FAILED', fields: [{ field }] });
});

test('each list and filter seeks through an index that holds the filter, for each audience', async () => {
  const { tables, database, dump } = await openTables((await openWorld()).store);
  await dump();
  const compiler = Object.getPrototypeOf(database.sql.getExecutor());
  const compile = vi.spyOn(compiler, 'compileQuery');
  const at = '2030-01-01T00:00:00.000Z';
  const newestFirst = cursorOf([at, 'r']);
  const cases = [
    ['listRuns', newestFirst, {}, 'created_at'],
    ['listRuns', newestFirst, { threadId: 't' }, 'thread_id=?'],
    ['listRuns', newestFirst, { agentCode: 'a' }, 'agent_code=?'],
    ['listRuns', newestFirst, { status: 'failed' }, 'status=?'],
    ['listThreads', newestFirst, {}, 'created_at'],
    ['listThreads', newestFirst, { agentCode: 'a' }, 'agent_code=?'],
    ['listApprovals', cursorOf([at, 'r', 1]), {}, 'status=?'],
    ['listApprovals', undefined, { runId: 'r' }, 'run_id=?'],
  ];
  for (const who of [ada, root, { ...root, tenant: 'acme' }, person('bob', { tenant: 'acme', scopes: ['credits'] })]) {
    for (const [list, cursor, filter, sought] of cases) {
      must(await tables[list](who, filter, { limit: 1, cursor }));
      const query = compile.mock.results.findLast(({ value }) => value.sql.startsWith('select *')).value;
      const explain = { ...sql`_`.compile(database.sql), sql: `explain query plan ${query.sql}` };
      const { rows } = await database.sql.executeQuery({ ...explain, parameters: query.parameters });
      expect(rows[0].detail).toMatch(/^SEARCH \w+ USING INDEX/);
      expect(rows[0].detail).toContain(sought);
      // A sort would be a second line.
      expect(rows).toHaveLength(1);
    }
  }
  compile.mockRestore();
});
