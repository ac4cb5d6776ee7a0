import type { Node } from '../machine/cluster.ts';
import type { World } from '../world.ts';
import { NEW_AGENT } from './app.ts';
import { anyErrand, simpleErrand } from './errands.ts';

const STORM_SECONDS = 25;
const ERRANDS_WITHIN_MS = 15_000;
/** Far longer than the slowest seed needs. */
const RECOVERY_MS = 15 * 60_000;

function troubleANode(world: World): void {
  const { cluster, dice } = world;
  const onAny = (act: (node: Node) => void): unknown => cluster.nodes.length > 0 && act(dice.pick(cluster.nodes));
  if (world.strikes('crash')) onAny(({ process }) => cluster.end(process, 'crashed'));
  if (world.strikes('stall')) onAny(({ process }) => cluster.stall(process));
  if (world.strikes('clock jump')) onAny(({ process }) => cluster.skew(process));
  if (world.strikes('partition')) onAny(({ process }) => cluster.cutOff(process));
  if (world.strikes('graceful stop')) onAny((node) => cluster.stop(node));
  if (world.strikes('store outage')) cluster.cutOff();
}

function planErrands(world: World): void {
  const { scheduler, dice, people } = world;
  const sometime = (act: () => Promise<void>): unknown =>
    scheduler.after(dice.between(0, ERRANDS_WITHIN_MS), scheduler.outside, () => void act());
  for (let count = dice.whole(2, 4); count > 0; count--) {
    const cancelsAfterMs = dice.chance(0.25) ? dice.between(0, 8000) : undefined;
    sometime(() => people.start(anyErrand(world, `r${count}`), cancelsAfterMs));
  }
  if (dice.chance(0.06)) sometime(() => people.start(simpleErrand(world, 'bad', 'explode')));
}

const isOld = ({ process }: Node): boolean => process.release === 1;

/** Replaces the nodes one by one, under a run of the old flow and a run of the new agent. */
async function deploy(world: World): Promise<void> {
  const { cluster, scheduler, dice, people } = world;
  await scheduler.sleep(dice.between(0, ERRANDS_WITHIN_MS));
  void people.start({ runId: 'old', agentCode: 'payroll', input: { tag: 'old', branch: 'none', staff: [1] } });
  await scheduler.sleep(100);
  const paceMs = dice.pick([500, 500, 10_000]);
  cluster.release = 2;
  void people.start({ ...simpleErrand(world, 'new', 'refund'), agentCode: NEW_AGENT });
  while (!cluster.isWhole || cluster.nodes.some(isOld)) {
    const node = cluster.nodes.find(isOld);
    if (node) cluster.stop(node);
    await scheduler.sleep(paceMs);
  }
}

function isAtRest({ scheduler, history, people, bank, log, cluster, troubleUntilMs }: World): boolean {
  const isIdle = people.busy + bank.inFlight + history.openDelegations.size + history.openRuns().length === 0;
  const isWhole = cluster.isWhole && scheduler.nowMs > troubleUntilMs;
  return isIdle && isWhole && scheduler.nowMs > log.lastCommitMs + 2000;
}

/** Gives up after a time, and leaves it to the checks to say what is still open. */
export async function comeToRest(world: World): Promise<void> {
  const deadlineMs = world.scheduler.nowMs + RECOVERY_MS;
  while (!isAtRest(world) && world.scheduler.nowMs < deadlineMs) await world.scheduler.sleep(1000);
}

/** People use the nodes through a storm of faults. Then the faults stop, and the checks have their last word. */
export async function play(world: World): Promise<void> {
  const { scheduler, cluster, dice } = world;
  world.trace(
    () => `${cluster.roles.length} nodes of ${cluster.slots} slots, with: ${[...world.rates.keys()].join(', ')}`,
  );
  for (const role of cluster.roles) cluster.boot(dice.between(0, 50), role);
  planErrands(world);
  const deployed = dice.chance(0.25) && deploy(world);
  for (let second = 0; second < STORM_SECONDS; second++) {
    await scheduler.sleep(dice.between(500, 1500));
    troubleANode(world);
  }
  world.rates.clear();
  world.trace(() => 'The faults stop.');
  // A real store's adapter polls, in case the last wake-up was lost.
  world.log.wakeAll();
  await deployed;
  await comeToRest(world);
  for (const { check } of world.checks) await check.atRest?.();
  for (const { check } of world.checks) await check.atLast?.();
}
