import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { headersOf, startNode } from '../nodes.mjs';
import { range, round } from '../peers/work.mjs';

const SLOTS = 32;
/** Runs in flight for each slot, so that no worker is ever short of work. */
const DEPTH = 2;
const WARM_UP_MS = 5000;
const RUN_MS = 2000;

export const workers = {
  needs: 'postgres',
  stores: () => ['postgres'],
  columns: ['one_worker_runs_per_s', 'three_workers_runs_per_s', 'factor'],
  async measure(job) {
    const settings = { LIMIT_RUNS_PER_WORKER: `${SLOTS}` };
    const start = (role) => startNode(job, 'served.mjs', role, settings);
    const nodes = [await start('projector'), await start('api')];
    const { url } = nodes[1];
    const headers = await headersOf('ada');
    const tables = new pg.Client(job.env.EVENT_STORE_URL);
    await tables.connect();
    const count = async (where, values) =>
      Number((await tables.query(`select count(*) from runs where ${where}`, values)).rows[0].count);

    let begun = 0;
    async function begin() {
      const body = JSON.stringify({ agent_code: 'slow-chain', run_id: `r${begun++}`, input: { n: 0 } });
      const response = await fetch(`${url}/api/runs`, { method: 'POST', headers, body });
      assert(response.ok, await response.text());
    }

    async function rateWith(size) {
      while (nodes.length < 2 + size) nodes.push(await start('worker'));
      const fromMs = Date.now() + WARM_UP_MS;
      // A whole number of runs' lengths, because a worker's runs begin, and so end, in waves.
      const toMs = fromMs + Math.ceil((job.seconds * 2000) / RUN_MS) * RUN_MS;
      for (; Date.now() < toMs; await sleep(100)) {
        const wanted = size * SLOTS * DEPTH - (begun - (await count("status = 'success'")));
        await Promise.all(range(Math.min(Math.max(wanted, 0), 8 * size)).map(begin));
      }
      while ((await count("status in ('success', 'failed')")) < begun) await sleep(100);
      const ended = await count('finished_at >= $1 and finished_at < $2', [new Date(fromMs), new Date(toMs)]);
      return (ended * 1000) / (toMs - fromMs);
    }

    const [one, three] = [await rateWith(1), await rateWith(3)];
    assert.equal(await count(`status = 'success' and output::jsonb = '{"n": 10}'`), begun);
    await Promise.all([tables.end(), ...nodes.map(({ stop }) => stop())]);
    return { one_worker_runs_per_s: round(one), three_workers_runs_per_s: round(three), factor: round(three / one) };
  },
  targets: ({ factor }) => [{ what: "three workers' runs a second over one's", value: factor, atLeast: 2.7 }],
};
