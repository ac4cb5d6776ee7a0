import { randomInt } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { BUGS, plantBugs } from './bugs.mjs';
import { bundle } from './bundle.mjs';

const MAX_SEED = 2 ** 31;
const DEFAULT_SECONDS = 60;
const PROGRESS_MS = 10_000;

const wholeFrom = (least) => (text) => {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= MAX_SEED) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from ${least} to ${MAX_SEED}.`);
};

const options = new Command('npm run simulate --')
  .description('Plays seeds of the simulation until one fails.')
  .option('--seconds <n>', `stop after this long (${DEFAULT_SECONDS}, unless --seeds is given)`, wholeFrom(1))
  .option('--seeds <n>', 'stop after this many seeds', wholeFrom(1))
  .option('--from <seed>', 'the first seed (default: a random one)', wholeFrom(0))
  .option('--jobs <n>', 'how many processes play', wholeFrom(1), availableParallelism())
  .addOption(
    new Option('--seed <seed>', 'play one seed, and print all that happens')
      .argParser(wholeFrom(0))
      .conflicts(['seconds', 'seeds', 'from']),
  )
  .addOption(new Option('--bug <name>', 'plant a bug, to see it caught').choices(Object.keys(BUGS)))
  .parse()
  .opts();

const { bug } = options;

function reportFailure({ seed, violation }) {
  console.log(`Seed ${seed} fails the check "${violation.check}": ${violation.detail}`);
  process.exitCode = 1;
}

async function playOne(simulation, seed) {
  const outcome = await simulation.startPlayer()({ seed, bug, traced: true });
  console.log(outcome.trace.join('\n'));
  if (outcome.violation) reportFailure(outcome);
  else console.log(`Seed ${seed} passes. Its log has ${outcome.events} events, and the digest ${outcome.digest}.`);
}

async function playMany(simulation, { from = randomInt(MAX_SEED / 2), seeds = Infinity, seconds, jobs }) {
  const startedMs = performance.now();
  const elapsedSeconds = () => (performance.now() - startedMs) / 1000;
  const limitSeconds = seconds ?? (seeds === Infinity ? DEFAULT_SECONDS : Infinity);
  let [begun, passed, events] = [0, 0, 0];
  let failure;
  const tally = () =>
    `${passed} seeds from ${from} passed in ${Math.round(elapsedSeconds())} s, with ${events} events.`;
  setInterval(() => console.error(tally()), PROGRESS_MS).unref();

  async function job() {
    const play = simulation.startPlayer();
    while (!failure && begun < seeds && elapsedSeconds() < limitSeconds) {
      const outcome = await play({ seed: from + begun++, bug });
      if (outcome.violation) failure ??= outcome;
      else [passed, events] = [passed + 1, events + outcome.events];
    }
  }
  await Promise.all(Array.from({ length: Math.min(jobs, seeds) }, job));
  console.log(tally());
  if (!failure) return;
  reportFailure(failure);
  console.log(`To see what happened: npm run simulate -- --seed ${failure.seed}${bug ? ` --bug ${bug}` : ''}`);
}

const simulation = await bundle(bug ? [plantBugs()] : []);
process.once('exit', simulation.close).once('SIGINT', () => process.exit(130));
await (options.seed === undefined ? playMany(simulation, options) : playOne(simulation, options.seed));
simulation.close();
