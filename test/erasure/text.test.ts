import { describe, expect, onTestFinished, test } from 'vitest';
import { isAtRest } from '../../aggregates/run/state.ts';
import { eraseThread } from '../../commands/erase.ts';
import { awaitRun } from '../../commands/find.ts';
import { resumeRun } from '../../commands/resume-run.ts';
import { startTables } from '../../projections/tables/index.ts';
import { openReadDatabase } from '../../src/adapters/read-model/index.ts';
import { lacks, query, scratchDatabase } from '../harness/databases.ts';
import {
  ADA,
  engineOn,
  expectOnlyMarkers,
  filesIn,
  filesWithWord,
  PATIENT,
  POLL,
  WORD,
  wholeLog,
  wordsIn,
} from './clinic.ts';

const PLANTED =
  'answer attachment attribute context edit error input instructions message modelerror props question reason reasoning result state toolstate'.split(
    ' ',
  );
const RUNS = ['r1', 'r2', 'r3', 'r4'];

/** Text in every place that it can go, in runs that succeeded, failed, wait and are queued. Another thread is kept. */
async function plant(engine) {
  const from = { principal: PATIENT, threadId: 't1' };
  const attachment = { type: 'image', source: { type: 'url', value: `https://example.com/${WORD}attachment` } };
  const content = [{ type: 'text', text: `everything ${WORD}message` }, attachment];
  const client = {
    state: { mood: `${WORD}state` },
    context: [{ description: 'page', value: `${WORD}context` }],
    forwardedProps: `${WORD}props`,
  };
  await engine.ask({ ...from, runId: 'r2', input: `crash ${WORD}message` });
  const asking = await engine.ask({ ...from, runId: 'r1', input: { messages: [{ role: 'user', content }] }, client });
  const payload = { approved: true, reason: `${WORD}reason`, input: { note: `${WORD}edit` } };
  await resumeRun(engine.context, ADA, 'r1', [{ waitId: asking.openWaits.first(), resolution: 'resolved', payload }]);
  expect((await awaitRun(engine.context, 'r1', isAtRest)).status).toBe('success');
  await engine.ask({ ...from, runId: 'r3', input: 'prescribe' });
  await engine.begin({ ...from, runId: 'r4', input: `${WORD}message` });
  await engine.ask({ threadId: 'kept', runId: 'kept', input: 'Hello' });
}

const ORDER = {
  threads: ['thread_id'],
  messages: ['thread_id', 'sequence'],
  runs: ['run_id'],
  run_steps: ['run_id', 'step_key', 'attempt'],
  interrupts: ['interrupt_id'],
};

async function rowsIn(url) {
  const database = await openReadDatabase(url);
  try {
    const rows = {};
    for (const [table, order] of Object.entries(ORDER)) {
      rows[table] = await order
        .reduce((all, by) => all.orderBy(by), database.sql.selectFrom(table).selectAll())
        .execute();
    }
    return rows;
  } finally {
    await database.close();
  }
}

async function project(log, url) {
  const errors = [];
  const logger = { debug() {}, info() {}, warn() {}, error: (_fields, message) => errors.push(message) };
  const tables = startTables({ database: await openReadDatabase(url), log, logger });
  onTestFinished(() => tables.stop());
  expect([await tables.caughtUp(POLL.timeout), errors]).toEqual([true, []]);
  await tables.stop();
  return rowsIn(url);
}

async function everyRecord(url) {
  const tables = await query(url, 'select tablename from pg_tables where schemaname = current_schema()');
  expect(tables.length).toBeGreaterThan(0);
  return Promise.all(tables.map(({ tablename }) => query(url, `select t::text from "${tablename}" t`)));
}

describe.for([
  ['sqlite', 'sqlite'],
  ['postgres', 'mysql'],
])('with a store on %s and tables on %s', ([storeKind, tablesKind]) => {
  const onServers = storeKind !== 'sqlite';
  const urlOf = async (kind, setting) => (onServers ? scratchDatabase(kind) : filesIn().env[setting]);

  test.skipIf(onServers && lacks(storeKind, tablesKind))(
    'erased text is in neither the store nor the tables, whose facts and totals stay and survive a refold',
    { timeout: 60_000 },
    async () => {
      const { folder, env } = filesIn();
      if (onServers) env.EVENT_STORE_URL = await scratchDatabase(storeKind);
      if (onServers) env.READ_MODEL_URL = await scratchDatabase(tablesKind);
      const engine = await engineOn(env);
      await plant(engine);
      await engine.tables.caughtUp(POLL.timeout);
      const before = await rowsIn(env.READ_MODEL_URL);
      expect(wordsIn(await wholeLog(engine))).toEqual(PLANTED);
      expect(wordsIn(before)).toEqual(expect.arrayContaining(['message', 'result', 'edit', 'modelerror']));
      if (onServers) expect(wordsIn(await everyRecord(env.EVENT_STORE_URL))).toEqual(PLANTED);
      else expect(filesWithWord(folder).join()).toMatch(/events.*read/);

      await eraseThread(engine.context, ADA, 't1');
      await expectOnlyMarkers(engine, 't1', RUNS);
      expect(await engine.tables.caughtUp(POLL.timeout)).toBe(true);
      const after = await rowsIn(env.READ_MODEL_URL);
      expect(wordsIn([await wholeLog(engine), after])).toEqual([]);

      const isKept = (row) => row.run_id === 'kept' || row.thread_id === 'kept';
      for (const table of ['messages', 'run_steps', 'interrupts']) {
        expect(after[table].filter(isKept)).toEqual(before[table].filter(isKept));
        expect(after[table]).toHaveLength(before[table].length);
      }
      const erased = { erased_at: expect.anything() };
      const blank = { ...erased, input: null, output: null, error_message: null };
      const [kept, succeeded, failed, waiting, queued] = before.runs;
      const times = { finished_at: expect.anything(), updated_at: expect.anything() };
      const cancelled = { ...blank, ...times, status: 'cancelled', error_code: 'cancelled' };
      expect(Number(succeeded.input_tokens)).toBe(14);
      expect(after.runs).toEqual([
        kept,
        { ...succeeded, ...blank },
        { ...failed, ...blank },
        { ...waiting, ...cancelled },
        { ...queued, ...cancelled },
      ]);
      expect(after.threads).toEqual([
        before.threads[0],
        { ...before.threads[1], ...erased, status: expect.any(String) },
      ]);
      expect(await project(engine.log, await urlOf(tablesKind, 'READ_MODEL_URL'))).toEqual(after);

      if (onServers) expect(wordsIn(await everyRecord(env.EVENT_STORE_URL))).toEqual([]);
      else await expect.poll(() => filesWithWord(folder), { ...POLL, interval: 250 }).toEqual([]);
    },
  );
});

test('a projector that holds events whose start has since been deleted ends with the same rows', async () => {
  const { env } = filesIn();
  const engine = await engineOn(env);
  await engine.ask({ threadId: 't1', runId: 'r1', input: `fail ${WORD}message` });
  await engine.ask({ threadId: 't1', runId: 'r2', input: 'prescribe' });
  const old = await wholeLog(engine);
  await eraseThread(engine.context, ADA, 't1');
  await expectOnlyMarkers(engine, 't1', ['r1', 'r2']);
  await engine.tables.caughtUp(POLL.timeout);
  const live = await rowsIn(env.READ_MODEL_URL);
  const left = (await wholeLog(engine)).filter(({ position }) => position > old.at(-1).position);

  // It read these before the deletion, and has no fold of what came before them.
  for (const from of [0, 3, Math.floor(old.length / 2), old.length - 2]) {
    async function* subscribe(_after, signal) {
      yield old.slice(from);
      for (const event of left) yield [event];
      if (!signal.aborted) await new Promise((resolve) => signal.addEventListener('abort', resolve));
    }
    expect(await project({ ...engine.log, subscribe }, filesIn().env.READ_MODEL_URL)).toEqual(live);
  }
});

test('tables whose last event has been erased since go on from where they stood', async () => {
  const engine = await engineOn(filesIn().env);
  await engine.ask({ threadId: 't1', runId: 'r1', input: `${WORD}message` });
  const url = filesIn().env.READ_MODEL_URL;
  await project(engine.log, url);
  await eraseThread(engine.context, ADA, 't1');
  const starts = [];
  const subscribe = (after, signal) => {
    starts.push(after);
    return engine.log.subscribe(after, signal);
  };
  expect(wordsIn(await project({ ...engine.log, subscribe }, url))).toEqual([]);
  expect(starts).not.toContain(null);
});
