// Runs each workload on refold and on its peers, back to back, and holds the figures against the targets.
import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command, Option } from 'commander';
import { WORKLOADS } from './workloads/index.mjs';

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
const manifest = JSON.parse(readFileSync(beside('../package.json'), 'utf8'));

const options = new Command('npm run bench --')
  .addOption(new Option('--workload <names...>', 'run only these').choices(Object.keys(WORKLOADS)))
  .option('--no-peers', 'measure refold alone; the peers take minutes to install the first time')
  .option('--json', "print one line for each result, in the peers' format")
  .parse()
  .opts();

/** Every measurement has a fresh process and an empty store. */
async function measure(workload) {
  const folder = mkdtempSync(join(tmpdir(), 'refold-bench-'));
  try {
    const child = fork(beside('child.mjs'), [JSON.stringify({ workload, folder })], { stdio: ['ignore', 2, 2, 'ipc'] });
    let figures;
    child.on('message', (message) => {
      figures = message;
    });
    const [code, signal] = await once(child, 'close');
    if (!figures) throw new Error(`The workload ${workload} ended with ${signal ?? code}.`);
    return { peer: 'refold', version: manifest.version, store: 'sqlite', workload, ...figures };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function measurePeers(args) {
  const output = execFileSync(beside('peers/run'), args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 2] });
  return output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

if (!options.json) console.log(`Node ${process.version} on ${cpus().length} x ${cpus()[0].model}`);
for (const name of options.workload ?? Object.keys(WORKLOADS)) {
  const { peers, columns, targets } = WORKLOADS[name];
  const own = await measure(name);
  const lines = [own, ...(options.peers && peers ? measurePeers(peers) : [])];
  const verdicts = targets(own).map(({ what, value, atMost }) => ({ what, value, atMost, met: value <= atMost }));
  if (verdicts.some(({ met }) => !met)) process.exitCode = 1;
  if (options.json) {
    for (const line of lines) console.log(JSON.stringify(line));
    continue;
  }
  console.table(Object.fromEntries(lines.map((line) => [`${line.peer} ${line.workload}`, line])), columns);
  for (const { what, value, atMost, met } of verdicts) {
    console.log(`${met ? 'met   ' : 'MISSED'} ${what}: ${Number(value.toFixed(2))} (at most ${atMost})`);
  }
}
