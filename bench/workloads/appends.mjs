import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import pg from 'pg';
import { openEventStore } from '../../dist/src/adapters/event-store/index.js';
import { range } from '../peers/work.mjs';

const WRITERS = 64;
const WARM_UP_MS = 1000;
const MEASURED_MS = 5000;
/** A writer moves on to a new stream after this many appends, as it would to a new run. */
const APPENDS_PER_STREAM = 20;

const content = { output: 'x'.repeat(200) };

/** Each writer waits for its append to be durable before it sends the next. */
async function closedLoop(append) {
  const from = performance.now() + WARM_UP_MS;
  let [total, measured] = [0, 0];
  const write = async () => {
    while (performance.now() < from + MEASURED_MS) {
      const stream = `run-${randomUUID()}`;
      for (let version = 0; version < APPENDS_PER_STREAM && performance.now() < from + MEASURED_MS; version++) {
        await append(stream, version);
        total += 1;
        const sinceMs = performance.now() - from;
        if (sinceMs >= 0 && sinceMs < MEASURED_MS) measured += 1;
      }
    }
  };
  await Promise.all(range(WRITERS).map(write));
  return { total, perSecond: Math.round((1000 * measured) / MEASURED_MS) };
}

const PLAIN_TABLE = 'create table plain (stream text, version integer, body text, primary key (stream, version))';

/** The same rows through the bare driver, with a durable commit for each: what a runtime gets without grouping. */
const PLAIN_INSERTS = {
  async sqlite({ folder }) {
    const database = new Sqlite(join(folder, 'plain.db'));
    database.exec(`pragma journal_mode = WAL; pragma synchronous = FULL; ${PLAIN_TABLE}`);
    const insert = database.prepare('insert into plain values (?, ?, ?)');
    return closedLoop(async (stream, version) => insert.run(stream, version, JSON.stringify(content)));
  },
  async postgres({ env }) {
    const pool = new pg.Pool({ connectionString: env.EVENT_STORE_URL, max: 20 });
    assert.equal((await pool.query('show fsync')).rows[0].fsync, 'on');
    await pool.query(PLAIN_TABLE);
    const insert = (...row) => pool.query('insert into plain values ($1, $2, $3)', [...row, JSON.stringify(content)]);
    return closedLoop(insert).finally(() => pool.end());
  },
};

export const appends = {
  stores: (hasPostgres) => (hasPostgres ? ['sqlite', 'postgres'] : ['sqlite']),
  columns: ['appends_per_s', 'plain_inserts_per_s', 'rss_mb'],
  async measure(job) {
    const store = await openEventStore(job.env.EVENT_STORE_URL);
    const own = await closedLoop(async (stream, version) => {
      const event = { type: 'StepEnded', at: new Date().toISOString(), path: 'step', status: 'success', content };
      const envelope = { id: randomUUID(), schemaVersion: 1, correlationId: stream, causationId: null, event };
      assert((await store.append(stream, version, [envelope])).ok);
    });
    let read = 0;
    for (
      let page = await store.readAll(null, 1000);
      page.length > 0;
      page = await store.readAll(page.at(-1).position, 1000)
    ) {
      read += page.length;
    }
    assert.equal(read, own.total, 'every acknowledged append is in the log, once');
    await store.close();
    const plain = await PLAIN_INSERTS[job.store](job);
    return { concurrency: WRITERS, appends_per_s: own.perSecond, plain_inserts_per_s: plain.perSecond };
  },
  targets: ({ appends_per_s }) => [{ what: 'durable appends a second', value: appends_per_s, atLeast: 10_000 }],
};
