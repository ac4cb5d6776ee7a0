import { app, flow, start } from 'refold';
import { branch, closedLoop, join, range, round, step } from '../peers/work.mjs';
import { untilProjected } from '../projected.mjs';

const BRANCHES = range(16).map((i) => `b${i}`);

const STEPS = {
  chain10: (begin) => range(10).reduce((steps, i) => steps.step(`s${i}`, ({ n }) => step(n)), begin),
  fanout16: (begin) =>
    BRANCHES.reduce(
      (steps, key, i) => steps.step(key, { after: 'first', run: ({ n }) => branch(n, i) }),
      begin.step('first', ({ n }) => step(n)),
    ).step('join', { after: BRANCHES, run: (parts) => join(Object.values(parts)) }),
};

const cpuMs = ({ user, system }) => (user + system) / 1000;

function closedLoopOf(workload, concurrency, targets) {
  return {
    stores: (hasPostgres) => (hasPostgres ? ['sqlite', 'postgres'] : ['sqlite']),
    peers: ({ postgres, seconds }) => [
      ...['--workload', workload, '--concurrency', `${concurrency}`, '--seconds', `${seconds}`],
      ...(postgres ? ['--postgres', postgres] : []),
    ],
    columns: ['runs_per_s', 'p50_ms', 'p99_ms', 'cpu_ms_per_run', 'tables_lag_ms', 'rss_mb'],
    async measure(job) {
      const flows = [flow({ name: workload, steps: STEPS[workload] })];
      const runtime = await start(app({ flows }), { env: job.env });
      const cpuBefore = process.cpuUsage();
      let runs = 0;
      const figures = await closedLoop({
        workload,
        concurrency,
        seconds: job.seconds,
        run: async (runId, n) => {
          runs++;
          return (await runtime.run(workload, { n }, { runId })).output;
        },
        load: async (runId) => (await runtime.get(runId)).output,
      });
      const lagMs = await untilProjected(job, runs);
      const cpu_ms_per_run = round(cpuMs(process.cpuUsage(cpuBefore)) / runs);
      await runtime.stop();
      return { workload, concurrency, ...figures, cpu_ms_per_run, tables_lag_ms: round(lagMs) };
    },
    targets: (own, peers) => [
      // Tables that fell behind would be work put off until after the measurement.
      { what: 'ms until the tables have caught up', value: own.tables_lag_ms, atMost: 500 },
      ...(peers.length > 0 ? [targets(own, peers)] : []),
    ],
  };
}

const throughput = (own, peers) => ({
  what: "runs per second over the best peer's",
  value: own.runs_per_s / Math.max(...peers.map(({ runs_per_s }) => runs_per_s)),
  atLeast: 3,
});

const latency = (own, peers) => ({
  what: "median time over the best peer's",
  value: own.p50_ms / Math.min(...peers.map(({ p50_ms }) => p50_ms)),
  atMost: 1,
});

export const chain10 = closedLoopOf('chain10', 64, throughput);
export const chain10Alone = closedLoopOf('chain10', 1, latency);
export const fanout16 = closedLoopOf('fanout16', 16, throughput);
