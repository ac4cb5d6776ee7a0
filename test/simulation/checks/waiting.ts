import { streamName } from '../../../aggregates/identifiers.ts';
import { simpleErrand } from '../story/errands.ts';
import { startOn } from '../story/people.ts';
import { comeToRest } from '../story/play.ts';
import { askNode } from '../story/requests.ts';
import type { MakeCheck } from './check.ts';

const SETTLING_MS = 4000;

export const waiting: MakeCheck = (world, insist) => ({
  recording(run, event) {
    if (event.type !== 'RunSuspended') return;
    const running = [...run.steps.values()].find((step) => step.isRunning && step.key !== undefined);
    insist(!running, `${run.id} waits while ${running?.scheduled.path} runs.`);
  },

  /** A run waits on a node of one slot. Nobody may go on reading it, and the slot must be free for the next. */
  async atRest() {
    const { cluster, people, history, scheduler, log, dice } = world;
    if (cluster.slots > 1 || dice.chance(0.5)) return;
    const node = dice.pick(cluster.nodes.filter(({ process }) => process.role === 'all'));
    people.areAway = true;
    // A fast clock would let the approval run out.
    for (const { process } of cluster.nodes) process.skewMs = 0;
    await askNode(world, node, () => startOn(node, simpleErrand(world, 'waiter', 'refund')));
    await scheduler.sleep(SETTLING_MS);
    insist(history.runs.get('waiter')?.isSuspended, 'A run that needs an approval has kept its claim.');
    const sinceMs = scheduler.nowMs;
    await askNode(world, node, () => startOn(node, simpleErrand(world, 'next')));
    insist(history.runs.get('next')?.holder === node.process, `A waiting run holds the slot of ${node.process.name}.`);
    await scheduler.sleep(SETTLING_MS / 2);
    insist((log.readAtMs.get(streamName('run', 'waiter')) ?? 0) < sinceMs, 'A waiting run is read again and again.');
    await people.cancel('waiter');
    await comeToRest(world);
  },
});
