import { setTimeout as sleep } from 'node:timers/promises';
import { LEASE_MS } from './cluster.ts';

const restart =
  (name) =>
  async ({ [name]: server }, dice, signal) => {
    await server.crash();
    await sleep(dice.between(500, 2 * LEASE_MS), undefined, { signal });
    await server.restart();
  };

/** Each is over when it resolves. */
export const FAULTS = {
  async 'kill -9 of a node'({ nodes }, dice, signal) {
    const node = dice.pick(nodes);
    await node.kill();
    await sleep(dice.between(0, LEASE_MS), undefined, { signal });
    await node.start();
  },
  async 'SIGSTOP of a node'({ nodes }, dice, signal) {
    const node = dice.pick(nodes);
    node.freeze(true);
    await sleep(dice.between(LEASE_MS, 3 * LEASE_MS), undefined, { signal });
    node.freeze(false);
  },
  async 'rolling restart'({ nodes }, _dice, signal) {
    for (const node of nodes) {
      await node.stop();
      signal.throwIfAborted();
      await node.start();
    }
  },
  'crash of PostgreSQL': restart('postgres'),
  'crash of MySQL': restart('mysql'),
  'crash of Redis': restart('redis'),
  async 'pause of Kafka'({ kafka }, dice, signal) {
    kafka.pause();
    await sleep(dice.between(8000, 16_000), undefined, { signal });
    kafka.resume();
  },
};

const [KILL, FREEZE] = Object.keys(FAULTS);
const ROUND = [...Object.keys(FAULTS), KILL, KILL, KILL, FREEZE, FREEZE];
const RUNS_PER_ROUND = 1000;

export const planFaults = (runs, dice) =>
  Array.from({ length: Math.ceil(runs / RUNS_PER_ROUND) }, () => dice.shuffle(ROUND)).flat();
