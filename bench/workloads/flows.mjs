import { startWith } from '../flow-runtime.mjs';
import { closedLoop, percentile, range, round } from '../peers/work.mjs';
import { timeProgram } from '../programs.mjs';
import { untilProjected } from '../projected.mjs';

const stores = (hasPostgres) => (hasPostgres ? ['sqlite', 'postgres'] : ['sqlite']);

const cpuMs = ({ user, system }) => (user + system) / 1000;

function closedLoopOf(workload, concurrency, ...targets) {
  return {
    stores,
    peers: ({ postgres, seconds }) => [
      ...['--workload', workload, '--concurrency', `${concurrency}`, '--seconds', `${seconds}`],
      ...(postgres ? ['--postgres', postgres] : []),
    ],
    columns: ['runs_per_s', 'p50_ms', 'p99_ms', 'cpu_ms_per_run', 'tables_lag_ms', 'rss_mb'],
    async measure(job) {
      const runtime = await startWith(workload, job.env);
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
      ...(peers.length > 0 ? targets.map((target) => target(own, peers)) : []),
    ],
  };
}

const throughput = (atLeast) => (own, peers) => ({
  what: "runs per second over the best peer's",
  value: own.runs_per_s / Math.max(...peers.map(({ runs_per_s }) => runs_per_s)),
  atLeast,
});

const latency = (own, peers) => ({
  what: "median time over the best peer's",
  value: own.p50_ms / Math.min(...peers.map(({ p50_ms }) => p50_ms)),
  atMost: 0.5,
});

const overLangGraph = (what, figure) => (own, peers) => ({
  what: `${what} over LangGraph's`,
  value: own[figure] / peers.find(({ peer }) => peer.startsWith('langgraph'))[figure],
  atMost: 1,
});

export const chain10 = closedLoopOf('chain10', 64, throughput(6), overLangGraph('peak memory', 'rss_mb'));
export const chain10Alone = closedLoopOf('chain10', 1, latency);
export const fanout16 = closedLoopOf('fanout16', 16, throughput(5));

export const startUp = {
  stores,
  peers: ({ postgres }) => ['--workload', 'start', ...(postgres ? ['--postgres', postgres] : [])],
  columns: ['p50_ms', 'rss_mb'],
  async measure(job) {
    const starts = [];
    for (const _ of range(4)) starts.push(await timeProgram('flow-runtime.mjs', ['first-run'], job));
    // The first made the schema.
    const p50_ms = percentile(
      starts.slice(1).map(({ ms }) => ms),
      0.5,
    );
    return { concurrency: 1, runs_per_s: null, p50_ms, p99_ms: null, rss_mb: starts.at(-1).rss_mb };
  },
  targets: (own, peers) => (peers.length > 0 ? [overLangGraph('time to the first run', 'p50_ms')(own, peers)] : []),
};
