import { fileURLToPath } from 'node:url';
import { start } from 'refold';
import { range } from '../peers/work.mjs';
import { timeCommand } from '../programs.mjs';
import { untilProjected } from '../projected.mjs';
import replayed from '../replayed.mjs';
import { say } from '../shop.mjs';

const APP = fileURLToPath(new URL('../replayed.mjs', import.meta.url));
const CALLERS = 64;
const FEWER = 4;

/** The real command, which exits with 0 only if every run matches, on a quarter of the runs and on all. */
const replayOf = (runs, atLeast, record) => ({
  columns: ['runs', 'runs_per_s', 'rss_mb', 'rss_mb_of_a_quarter'],
  async measure(job) {
    const runtime = await start(replayed, { env: job.env });
    let next = 0;
    const caller = async () => {
      while (next < runs) await record(runtime, next++);
    };
    await Promise.all(range(CALLERS).map(caller));
    await untilProjected(job, runs);
    await runtime.stop();
    const quarter = await timeCommand(['replay', APP, '--status', 'success', '--limit', `${runs / FEWER}`], job);
    const { ms, rss_mb } = await timeCommand(['replay', APP], job);
    return { runs, runs_per_s: Math.round((1000 * runs) / ms), rss_mb, rss_mb_of_a_quarter: quarter.rss_mb };
  },
  targets: ({ runs_per_s, rss_mb, rss_mb_of_a_quarter }) => [
    { what: 'runs replayed a second', value: runs_per_s, atLeast },
    { what: `peak memory over that for 1 in ${FEWER} of the runs`, value: rss_mb / rss_mb_of_a_quarter, atMost: 1.25 },
  ],
});

export const replayFlows = replayOf(16_000, 1000, (runtime, n) => runtime.run('chain10', { n }));

export const replayAgents = replayOf(12_000, 300, (runtime, n) =>
  runtime.run('support', say('lookup'), { threadId: `thread-${n % 1200}` }),
);
