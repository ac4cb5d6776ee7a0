import './machine/globals.ts';
import { createHash } from 'node:crypto';
import { NOTHING_THROWS } from './checks/nothing-throws.ts';
import { makeKeptTables } from './machine/databases.ts';
import { play } from './story/play.ts';
import { type Violation, World } from './world.ts';

/** `digest` is of the whole log. */
export type Outcome = { seed: number; violation?: Violation; digest: string; events: number; met: string[] };

/** Only a loop that takes no simulated time gets this far. */
const MAX_TASKS = 1_000_000;

const tablesMade = makeKeptTables();

export async function playSeed(seed: number, print?: (line: string) => void): Promise<Outcome> {
  await tablesMade;
  const world = new World(seed, print);
  const { scheduler, log } = world;
  const blame = (error: Error): void => world.violate(NOTHING_THROWS, String(error.stack));
  process.on('unhandledRejection', blame);
  let isOver = false;
  scheduler.after(0, scheduler.outside, async () => {
    await play(world);
    isOver = true;
  });
  const ending = scheduler.runUntil(() => isOver || world.violation !== undefined, MAX_TASKS);
  if ((await ending.catch(blame)) === false)
    world.violate('Every run ends once the faults stop', `The nodes are still busy after ${MAX_TASKS} tasks.`);
  process.off('unhandledRejection', blame);
  if (world.databases.isBlank) world.databases.tables.close();
  const digest = createHash('sha256').update(JSON.stringify(log.records)).digest('hex').slice(0, 16);
  return { seed, violation: world.violation, digest, events: log.records.length, met: [...world.met] };
}
