// npm run chaos: see docs/chaos.md.
import { randomInt } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { missingPrograms, startCluster } from './cluster.ts';
import { readLedger } from './ledger.ts';
import { refold } from './nodes.ts';
import { printChecks, printFigures } from './report.ts';
import { storm } from './storm.ts';
import { liveAndRebuilt } from './tables.ts';

function wholeNumber(text) {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1 up.');
  return Number(text);
}

const command = new Command('npm run chaos --')
  .option('--runs <n>', 'how many runs to send', wholeNumber, 2000)
  .option('--seed <n>', 'chooses the runs and the faults, but not their timing; random by default', wholeNumber)
  .parse();
const options = { seed: randomInt(1, 1_000_000), ...command.opts() };
const missing = missingPrograms();
if (missing.length > 0)
  command.error(`Install these, or put them on PATH: ${missing.join(', ')}. MariaDB is not MySQL.`);

const interrupted = new AbortController();
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => interrupted.abort());

async function holds(folder, atEnd) {
  const beganMs = Date.now();
  console.log(`Seed ${options.seed}`);
  const cluster = await startCluster(folder, atEnd);
  const spoilt = new AbortController();
  cluster.kafka.ended.then((words) =>
    spoilt.abort(`${words}\nIts messages went with it, so there is no verdict. Run again.`),
  );
  const outcome = await storm(cluster, options, AbortSignal.any([interrupted.signal, spoilt.signal])).catch((error) => {
    throw spoilt.signal.reason ?? error;
  });
  await Promise.all(cluster.nodes.map((node) => node.stop()));
  const evidence = {
    ...outcome,
    ...(await liveAndRebuilt(cluster)),
    ledger: readLedger(cluster.ledger),
    mishaps: [...outcome.mishaps, ...cluster.nodes.flatMap(({ mishaps }) => mishaps)],
  };
  printFigures(evidence, Date.now() - beganMs);
  if (printChecks(evidence)) return true;
  await refold(cluster.place, 'export', 'events.jsonl');
  return false;
}

const [folder, endings] = [mkdtempSync(join(tmpdir(), 'refold-chaos-')), []];
const hasHeld = await holds(folder, (end) => endings.unshift(end)).catch((error) => {
  if (!interrupted.signal.aborted) console.error(error);
  return false;
});
for (const end of endings) await end();
if (hasHeld || interrupted.signal.aborted) rmSync(folder, { recursive: true, force: true });
else console.error(`The logs and the ledger are kept in ${folder}.`);
process.exit(hasHeld ? 0 : interrupted.signal.aborted ? 130 : 1);
