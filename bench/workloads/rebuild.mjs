import assert from 'node:assert/strict';
import { percentile, range } from '../peers/work.mjs';
import { timeCommand, timeProgram } from '../programs.mjs';
import { query, withScratch } from '../scratch.mjs';
import { seeder, settle } from '../seed.mjs';

const EVENTS = 1_000_000;
const STARTS = 7;

/** From spawning a process to its first finished run, on each store in turn. */
async function timeStarts(...jobs) {
  const times = jobs.map(() => []);
  for (const _ of range(STARTS + 1)) {
    for (const [index, job] of jobs.entries()) times[index].push((await timeProgram('shop.mjs', ['one-run'], job)).ms);
  }
  // The first start on the empty store made its schema.
  return times.map((ms) => percentile(ms.slice(1), 0.5));
}

export const rebuild = {
  stores: (hasPostgres) => [hasPostgres ? 'postgres' : 'sqlite'],
  tables: 'mysql',
  columns: ['events', 'events_per_s', 'rss_mb', 'start_ms', 'start_empty_ms'],
  async measure(job) {
    const seed = await seeder(job, ['lookup']);
    const { events, runs } = await seed((counts) => counts.events >= EVENTS);
    const { ms, rss_mb } = await timeCommand(['rebuild'], job);
    const count = async (table) =>
      Number((await query(job.env.READ_MODEL_URL, `select count(*) as n from ${table}`))[0].n);
    assert.deepEqual(
      [await count('runs'), await count('run_steps'), await count('messages')],
      [runs, 4 * runs, 4 * runs],
    );

    await settle(job);
    const [start_ms, start_empty_ms] = await withScratch(job.servers, job.store, 'mysql', (empty) =>
      timeStarts(job, empty),
    );
    return { events, events_per_s: Math.round((1000 * events) / ms), rss_mb, start_ms, start_empty_ms };
  },
  targets: ({ events_per_s, rss_mb, start_ms, start_empty_ms }) => [
    { what: 'events rebuilt a second', value: events_per_s, atLeast: 10_000 },
    { what: "MB at the rebuild's peak", value: rss_mb, atMost: 300 },
    { what: 'start on the full store over start on an empty one', value: start_ms / start_empty_ms, atMost: 1.5 },
  ],
};
