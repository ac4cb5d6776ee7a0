// Runs each workload on refold and on its peers, back to back, and holds the figures against the targets.
import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { Command, Option } from 'commander';
import { withScratch } from './scratch.mjs';
import { WORKLOADS } from './workloads/index.mjs';

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
const manifest = JSON.parse(readFileSync(beside('../package.json'), 'utf8'));

const options = new Command('npm run bench --')
  .addOption(new Option('--workload <names...>', 'run only these').choices(Object.keys(WORKLOADS)))
  .option('--postgres <url>', 'a server on which scratch databases may be made, for the event store')
  .option('--mysql <url>', 'the same, for the tables')
  .option('--seconds <n>', 'how long chain10 and fanout16 are measured', Number, 15)
  .option('--no-peers', 'measure refold alone; the peers take minutes to install the first time')
  .option('--json', "print one line for each result, in the peers' format")
  .parse()
  .opts();

/** One user makes all of a workload's requests. The limits are still checked, and never reached. */
const RAISED_LIMITS = {
  RATE_LIMIT_REQUESTS_PER_SECOND: '1000000',
  RATE_LIMIT_BURST: '1000000',
  LIMIT_QUEUED_PER_USER: '1000000',
  LIMIT_QUEUED_RUNS: '1000000',
};
Object.assign(process.env, RAISED_LIMITS);
console.error(`These are raised to a million: ${Object.keys(RAISED_LIMITS).join(', ')}.`);

/** Every measurement has a fresh process and empty databases. */
const measure = (workload, store) =>
  withScratch(options, store, WORKLOADS[workload].tables, async (scratch) => {
    const child = fork(beside('child.mjs'), { stdio: ['ignore', 2, 2, 'ipc'] });
    let figures;
    child.on('message', (message) => {
      figures = message;
    });
    child.send({ workload, store, seconds: options.seconds, ...scratch });
    const [code, signal] = await once(child, 'close');
    if (!figures) throw new Error(`The workload ${workload} ended with ${signal ?? code}.`);
    return { peer: 'refold', version: manifest.version, store, workload, ...figures };
  });

function measurePeers(args) {
  const output = execFileSync(beside('peers/run'), args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 2] });
  return output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

function report({ columns, targets }, own, peers) {
  const verdicts = own.flatMap((line) =>
    targets(
      line,
      peers.filter(({ store }) => store === line.store),
    ).map(({ what, value, atMost = Number.POSITIVE_INFINITY, atLeast = Number.NEGATIVE_INFINITY }) => ({
      met: value <= atMost && value >= atLeast,
      text: `${what}, on ${line.store}: ${Number(value.toFixed(2))} (${atLeast > 0 ? `at least ${atLeast}` : `at most ${atMost}`})`,
    })),
  );
  if (verdicts.some(({ met }) => !met)) process.exitCode = 1;
  const lines = [...own, ...peers];
  if (options.json) {
    for (const line of lines) console.log(JSON.stringify(line));
    return;
  }
  console.table(
    Object.fromEntries(lines.map((line) => [`${line.peer} ${line.workload} (${line.store})`, line])),
    columns,
  );
  for (const { met, text } of verdicts) console.log(`${met ? 'met   ' : 'MISSED'} ${text}`);
}

if (!options.json) console.log(`Node ${process.version} on ${cpus().length} x ${cpus()[0].model}`);
for (const name of options.workload ?? Object.keys(WORKLOADS)) {
  const workload = WORKLOADS[name];
  const server = workload.needs ?? workload.tables;
  const lacks = server && !options[server] ? `--${server} URL` : workload.lacks;
  if (lacks) {
    console.error(`${name} is skipped: it needs ${lacks}.`);
    continue;
  }
  const own = [];
  for (const store of workload.stores?.(options.postgres !== undefined) ?? ['sqlite'])
    own.push(await measure(name, store));
  report(workload, own, options.peers && workload.peers ? measurePeers(workload.peers(options)) : []);
}
