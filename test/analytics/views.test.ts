import mysql from 'mysql2/promise';
import { describe, expect, onTestFinished, test } from 'vitest';
import { evolve } from '../../aggregates/run/evolve.ts';
import { initial } from '../../aggregates/run/state.ts';
import { loopRows } from '../../projections/loops.ts';
import { ALL_TABLES } from '../../projections/tables/all-tables.ts';
import { VIEWS } from '../../projections/tables/views/index.ts';
import { query } from '../harness/databases.ts';
import { logOf } from '../library/bank.ts';
import { analystAt, manual } from './accounts.ts';
import { isMissing, KINDS, rowsOf, story } from './story.ts';

const { env, urls } = story();
// no-text.test.ts has the others.
const REPORTS = VIEWS.filter(({ name }) => !name.startsWith('analytics_'));

const valuesOf = async (url, text) => (await rowsOf(url, text)).map(Object.values);
const sorted = (rows) => rows.toSorted((one, other) => JSON.stringify(one).localeCompare(JSON.stringify(other)));

/** As every database gives them: booleans as numbers, in an order that no collation decides. */
async function viewAt(url, name) {
  const rows = await rowsOf(url, `select * from ${name}`);
  return sorted(rows.map((row) => (typeof row.allowed === 'boolean' ? { ...row, allowed: Number(row.allowed) } : row)));
}

test('the manual names every table, and gives every view with its columns', () => {
  for (const { name } of ALL_TABLES) expect(manual).toContain(`\n| \`${name}\` |`);
  for (const { name, comment, columns } of REPORTS.filter(({ name }) => !name.startsWith('cost_by_'))) {
    const rows = Object.entries(columns).map(([column, meaning]) => `| \`${column}\` | ${meaning} |\n`);
    expect(manual).toContain(`### ${name}\n\n${comment}\n\n| Column | Meaning |\n|---|---|\n${rows.join('')}`);
    expect(columns).toHaveProperty('tenant');
  }
});

test('tool_audit has each call once, with whether it was allowed and who approved it', async () => {
  const columns = 'run_id, allowed, status, denied_reason, approved_by, attempts, duration_ms';
  expect(await valuesOf(urls.sqlite, `select ${columns} from tool_audit order by length(run_id), run_id`)).toEqual([
    ['r1', 1, 'success', null, null, 1, 10],
    ['r2', 1, 'success', null, null, 1, 20],
    ['r3', 1, 'success', null, null, 1, 30],
    ['r4', 1, 'failed', null, null, 1, 400],
    ['r5', 1, 'success', null, 'grace', 1, 70],
    ['r6', 0, 'refused', 'approval_denied', null, 0, null],
    ['r7', 0, 'refused', 'missing_scopes', null, 0, null],
    ['r8', null, 'waiting', null, null, 0, null],
    ['r9', null, 'cancelled', null, null, 0, null],
    ['r10', 1, 'success', null, null, 2, 50],
  ]);
});

test('approvals has each question with its answer, its wait and what became of the call', async () => {
  const columns = 'run_id, input, status, decision, answered_by, wait_ms, call_status';
  expect(await valuesOf(urls.sqlite, `select ${columns} from approvals order by run_id`)).toEqual([
    ['r5', { amount: 120.5 }, 'resolved', 'approved', 'grace', 60_000, 'success'],
    ['r6', { amount: 900 }, 'resolved', 'denied', 'grace', 300_000, 'refused'],
    ['r8', { amount: 75 }, 'open', null, null, null, 'waiting'],
    ['r9', { amount: 80 }, 'abandoned', null, null, 5000, 'cancelled'],
  ]);
});

test('the reports count each run, call and approval once', async () => {
  const report = async (name) => (await viewAt(urls.sqlite, name)).map(Object.values);
  expect(await report('daily_runs')).toEqual([
    ['acme', 'support', '2030-01-01', 6, 6, 0, 0, 0, 1, 120, 60, 1.200000012, 1.200000012],
    ['acme', 'support', '2030-01-02', 4, 2, 0, 1, 1, 2, 60, 30, 0.600000006, 0.600000006],
    ['zen', 'triage', '2030-01-02', 1, 0, 1, 0, 0, 1, null, null, null, 0],
    [null, 'triage', '2030-01-02', 1, 1, 0, 0, 0, 1, 10, 5, 0.100000001, 0.100000001],
  ]);
  expect(await report('tool_health')).toEqual([
    ['acme', 'orders.lookup', 4, 3, 1, 0, 0, 20, 400, 400],
    ['acme', 'orders.refund', 1, 1, 0, 0, 0, 70, 70, 70],
    ['acme', 'orders.sync', 1, 1, 0, 0, 1, 50, 50, 50],
  ]);
  expect(await report('guard_refusals')).toEqual([
    ['acme', 'approval_denied', 'orders.refund', 1, 1, 1, '2030-01-01T23:06:00.530Z'],
    ['acme', 'missing_scopes', 'orders.refund', 1, 1, 1, '2030-01-02T00:30:00.000Z'],
  ]);
  expect(await report('approval_waits')).toEqual([
    ['acme', 'orders.refund', 4, 1, 1, 1, 1, 365_000, 60_000, 300_000, 300_000, '2030-01-02T00:30:00.000Z'],
  ]);
});

test('the cost views add up exactly, and a total with an unknown part is null', async () => {
  const report = async (name) => (await viewAt(urls.sqlite, `cost_by_${name}`)).map(Object.values);
  const support = [18, 0, 1.800000018, 1.800000018, 180, 90];
  const [failed, greeted] = [
    [1, 1, null, 0, null, null],
    [1, 0, 0.100000001, 0.100000001, 10, 5],
  ];
  expect(await report('agent')).toEqual([
    ['acme', 'support', ...support],
    ['zen', 'triage', ...failed],
    [null, 'triage', ...greeted],
  ]);
  expect((await report('model'))[0]).toEqual(['acme', 'refold', 'scripted', ...support]);
  expect((await report('user'))[1]).toEqual(['acme', 'bob', 2, 0, 0.200000002, 0.200000002, 20, 10]);
  expect((await report('day'))[0]).toEqual(['acme', '2030-01-01', 12, 0, 1.200000012, 1.200000012, 120, 60]);
});

test('loops has the rows that REST folds from the log', async () => {
  const log = await logOf(env);
  const folded = [];
  for (let number = 1; number <= 12; number++) {
    folded.push(...loopRows((await log.read(`run-r${number}`, 0)).map(({ event }) => event).reduce(evolve, initial)));
  }
  const byId = (rows) => rows.toSorted((one, other) => one.loop_id.localeCompare(other.loop_id));
  expect(byId(await viewAt(urls.sqlite, 'loops'))).toEqual(byId(folded));
});

for (const kind of KINDS.slice(1)) {
  test.skipIf(isMissing(kind))(`every view has the same rows on ${kind} as on SQLite`, async () => {
    for (const { name, columns } of REPORTS) {
      const rows = await viewAt(urls[kind], name);
      expect(Object.keys(rows[0])).toEqual(Object.keys(columns));
      expect(rows, name).toEqual(await viewAt(urls.sqlite, name));
    }
  });
}

const ANSWERS = {
  'How busy was each agent, day by day?': [
    ['2030-01-01', 'support', 6, 0],
    ['2030-01-02', 'support', 4, 0],
    ['2030-01-02', 'triage', 2, 1],
  ],
  'Why do runs fail?': [['triage', 'model_error', 1]],
  'Which tools are slow, and how often do they fail?': [
    ['acme', 'orders.lookup', 4, 20, 400, 25],
    ['acme', 'orders.refund', 1, 70, 70, 0],
    ['acme', 'orders.sync', 1, 50, 50, 0],
  ],
  'What did the guards refuse?': [
    ['approval_denied', 'orders.refund', 1],
    ['missing_scopes', 'orders.refund', 1],
  ],
  'Who lacked which scope?': [['bob', 'orders.refund', expect.stringContaining('Missing scopes: refund')]],
  'What waits for approval now?': [['r8', 'ada', 'orders.refund', { amount: 75 }, '2030-01-02T00:30:00.000Z']],
  'How long do approvals take?': [['acme', 'orders.refund', 4, 1, 60, 300]],
  'Who decides, and how?': [['grace', 1, 1]],
  'How much was refunded, and on whose word?': [['grace', 1, 120.5]],
  'Which calls were started more than once?': [['r10', 'orders.sync', 2, 'success']],
  'Who uses the most tokens?': [
    ['acme', 'ada', 240],
    ['acme', 'bob', 30],
    [null, 'max', 15],
  ],
  'What happened in one run?': [
    ['r10', null, null, 'success', 50],
    ['r10:1.1', 'r10', 'support', 'success', 50],
    ['r10:2.1', 'r10:1.1', 'support/turn-1', 'success', 0],
    ['r10:3.1', 'r10:1.1', 'support/call-1', 'interrupted', null],
    ['r10:3.2', 'r10:1.1', 'support/call-1', 'success', 50],
    ['r10:4.1', 'r10:1.1', 'support/turn-2', 'success', 0],
  ],
};

for (const kind of ['mysql', 'mariadb']) {
  describe.skipIf(isMissing(kind))(kind, () => {
    test("the manual's questions get the right answers, with the manual's account", async () => {
      const url = await analystAt(urls[kind], 'MySQL');
      const answers = {};
      for (const [, question, text] of manual.matchAll(/^### (.+\?)\n\n```sql\n([^`]+)```/gm)) {
        answers[question] = await valuesOf(url, text);
      }
      expect(answers).toEqual(ANSWERS);
      await expect(query(url, 'delete from runs')).rejects.toThrow('denied');
    });

    test.each(['UTF8MB4_UNICODE_CI', 'UTF8MB4_GENERAL_CI', 'UTF8_GENERAL_CI'])(
      'a client with the collation %s can filter by the words that a view makes',
      async (charset) => {
        const connection = await mysql.createConnection({ uri: urls[kind], charset });
        onTestFinished(() => connection.end());
        const [rows] = await connection.query(
          "select step_key from loops where loop_type = 'step' and loop_id = 'r1:2.1' and parent_loop_id = 'r1:1.1'",
        );
        expect(rows).toEqual([{ step_key: 'support/turn-1' }]);
      },
    );
  });
}

test.skipIf(isMissing('postgres'))("the manual's account on PostgreSQL reads, and cannot write", async () => {
  const url = await analystAt(urls.postgres, 'PostgreSQL');
  expect(await valuesOf(url, 'select count(*) from tool_audit')).toEqual([[10]]);
  await expect(query(url, 'delete from runs')).rejects.toThrow('denied');
});
