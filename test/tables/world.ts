import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, onTestFinished } from 'vitest';
import { checksum } from '../../aggregates/digest.ts';
import { DEFAULT_LIMITS } from '../../aggregates/limits.ts';
import { ok } from '../../aggregates/refusal.ts';
import { revisionOf } from '../../aggregates/run/work.ts';
import { createContext } from '../../commands/context.ts';
import { startRun } from '../../commands/start-run.ts';
import { closeTurn } from '../../commands/turns.ts';
import { decodeRow } from '../../projections/tables/encoding.ts';
import { startTables } from '../../projections/tables/index.ts';
import { TABLES } from '../../projections/tables/schema.ts';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { Listeners } from '../../src/adapters/listeners.ts';
import { openReadDatabase } from '../../src/adapters/read-model/index.ts';
import { randomIds, systemTimers } from '../../src/adapters/system.ts';
import { lacks, scratchDatabase } from '../harness/databases.ts';

export const LONG_WAIT_MS = 60_000;
export const ALL = { limit: 1000 };

export const person = (id, more = {}) => ({ id, roles: [], scopes: [], attributes: {}, ...more });
export const ada = person('ada');
export const root = person('root', { roles: ['admin'], scopes: ['*'] });

export function must(result) {
  if (!result.ok) throw new Error(result.refusal.message);
  return result.value;
}

export function temporaryPath() {
  const folder = mkdtempSync(join(tmpdir(), 'refold-tables-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, 'read.db');
}

const tool = (name, more) => ({
  name: `orders.${name}`,
  wireName: name,
  description: '',
  inputSchema: {},
  scopes: [],
  readOnly: false,
  idempotent: false,
  approval: 'never',
  timeoutMs: 1000,
  retry: { attempts: 1, delayMs: 0 },
  ...more,
});

const config = {
  instructions: '',
  model: null,
  tools: [
    tool('lookup', { readOnly: true }),
    tool('ship'),
    tool('refund', { approval: 'always' }),
    tool('credit', { approval: 'always', approverScope: 'credits' }),
  ],
  maxSteps: 100,
  loopLimit: 100,
  modelAttempts: 5,
  toolResultSeenBytes: 1000,
};

const fenceOf = (run) => ({ workerId: run.claimedBy, claim: run.attempt });

function find(agentCode) {
  const graph = { entry_node: 'main', nodes: [{ key: 'main', type: 'agent_loop', config }], edges: [] };
  const definition = { agentCode, description: '', scopes: [], onBusy: 'queue', graph };
  return { definition, checksum: checksum(definition) };
}

/** The real commands on a real store. The test plays the worker, and each reading of the clock is `tickMs` later. */
export async function openWorld({ tickMs = 10, url = 'sqlite::memory:' } = {}) {
  const store = await openEventStore(url);
  onTestFinished(() => store.close());
  let nowMs = Date.UTC(2030, 0, 1);
  const skip = (ms) => (nowMs += ms);
  const clock = { now: () => new Date(skip(tickMs)).toISOString(), monotonicMs: () => nowMs };
  const catalog = { find, checkToolInput: async () => [], checkModel: () => ok(undefined) };
  const ports = { store, clock, catalog, signals: new Listeners(), timers: systemTimers, ids: randomIds };
  const context = createContext(ports, DEFAULT_LIMITS);
  const load = (runId) => context.runs.load(runId);
  const send = async (runId, command) => must(await context.runs.send(runId, command)).state;
  let calls = 0;

  const world = {
    store,
    context,
    load,
    send,
    skip,
    start: async (runId, request = {}) =>
      must(await startRun(context, { principal: ada, agentCode: 'support', input: 'Hello', runId, ...request })).run,
    /** Taking a run from a worker that holds it is what follows a crash. */
    async claim(runId) {
      const run = await load(runId);
      return send(runId, { type: 'ClaimRun', workerId: randomIds.uuid(), from: run.workerId, claim: run.attempt + 1 });
    },
    async review(runId, path, verdict = { ruling: 'allow', mayRunAgain: true }) {
      let run = await load(runId);
      if (run.workerId === null) run = await world.claim(runId);
      const revision = revisionOf(run.steps.get(path));
      return send(runId, { type: 'ReviewStep', ...fenceOf(run), path, revision, verdict });
    },
    async report(runId, path, outcome) {
      const run = await load(runId);
      const { attempt } = run.steps.get(path);
      return send(runId, { type: 'ReportOutcome', ...fenceOf(run), path, attempt, outcome });
    },
    /** The model's turn: text, or calls as `[name, input]`. */
    async reply(runId, said, usage = {}) {
      let run = await load(runId);
      if (run.executing.isEmpty()) run = await world.review(runId, run.ready.first());
      const call = ([name, input]) => ({ type: 'call', callId: `c${++calls}`, name, arguments: JSON.stringify(input) });
      const parts = typeof said === 'string' ? [{ type: 'text', text: said }] : said.map(call);
      const modelCall = { provider: 'acme', model: 'large', requestDigest: '', usage };
      return world.report(runId, run.executing.first(), { status: 'success', parts, modelCall });
    },
    /** Starts a run whose model makes these calls, and reviews them last to first. */
    async calling(runId, said, request) {
      await world.start(runId, request);
      const run = await world.reply(runId, said);
      for (const path of run.ready.reverse()) await world.review(runId, path);
      return load(runId);
    },
    answer: (runId, waitId, payload, by = root) =>
      send(runId, { type: 'EndWaits', by, answers: [{ waitId, resolution: 'resolved', payload }] }),
    cancel: (runId) =>
      send(runId, { type: 'StopRun', status: 'cancelled', error: { code: 'cancelled', message: 'Stopped.' } }),
    close: async (runId) => closeTurn(context, await load(runId)),
  };
  return world;
}

export const KINDS = ['sqlite', 'postgres', 'mysql', 'mariadb'];

/** Declares the tests once for each of these databases, with a function that gives the URL of an empty one. */
export function onEach(kinds, declare) {
  for (const kind of kinds) {
    const emptyDatabase = async () => (kind === 'sqlite' ? `sqlite:${temporaryPath()}` : scratchDatabase(kind));
    describe.skipIf(kind !== 'sqlite' && lacks(kind))(kind, () => declare(emptyDatabase, kind));
  }
}

export function recordingLogger() {
  const logged = { debug: [], info: [], warn: [], error: [] };
  const logger = Object.fromEntries(
    Object.entries(logged).map(([level, lines]) => [level, (_fields, message) => lines.push(message)]),
  );
  return { logger, logged };
}

/** Every row of these tables, in the order of their keys. */
export async function rowsIn(database, tables = TABLES) {
  const rows = {};
  for (const table of tables) {
    const query = table.key.reduce((built, name) => built.orderBy(name), database.sql.selectFrom(table.name));
    rows[table.name] = (await query.selectAll().execute()).map((row) => decodeRow(database.dialect, table, row));
  }
  return rows;
}

export async function openTables(log, url = 'sqlite::memory:', more = {}) {
  const database = await openReadDatabase(url);
  const { logger, logged } = recordingLogger();
  const tables = startTables({ database, log, logger, ...more });
  onTestFinished(() => tables.stop());

  async function dump() {
    if (!(await tables.caughtUp(LONG_WAIT_MS))) throw new Error(`The tables are behind. ${logged.error}${logged.warn}`);
    return rowsIn(database);
  }
  return { tables, database, logged, dump };
}

/** The log, with its subscription cut into pages of these sizes in turn. */
export const inPagesOf = (log, sizes) => ({
  ...log,
  async *subscribe(after, signal) {
    let turn = 0;
    for await (const page of log.subscribe(after, signal)) {
      while (page.length > 0) yield page.splice(0, sizes[turn++ % sizes.length]);
    }
  },
});
