import { StoreUnavailable } from '../../../commands/ports.ts';
import { RefusalError } from '../../../src/index.ts';
import type { Node } from '../machine/cluster.ts';
import type { World } from '../world.ts';

const PATIENCE_MS = 4000;

/** In a deploy, only some nodes have the new agent. */
const PASSING_CODES = ['SERVICE_UNAVAILABLE', 'AGENT_NOT_FOUND'];

const isPassing = (error: unknown): boolean =>
  error instanceof StoreUnavailable || (error instanceof RefusalError && PASSING_CODES.includes(error.code));

/** Gives nothing if the node is down, slow or cut off. The work may have taken effect all the same, or do so later. */
export function askNode<Value>(
  { scheduler }: World,
  node: Node,
  work: (node: Node) => Promise<Value>,
): Promise<{ value: Value } | RefusalError | undefined> {
  return new Promise((resolve) => {
    const answer = (result: { value: Value } | RefusalError | undefined, delayMs = 0): unknown =>
      node.process.isAlive && scheduler.after(delayMs, scheduler.outside, () => resolve(result));
    scheduler.after(PATIENCE_MS, scheduler.outside, () => resolve(undefined));
    scheduler.after(0, node.process, async () => {
      try {
        answer({ value: await work(node) });
      } catch (error) {
        if (isPassing(error)) answer(undefined, PATIENCE_MS / 4);
        else if (error instanceof RefusalError) answer(error);
        else throw error;
      }
    });
  });
}

/** Sends a request to any node, again and again until one answers it. Gives nothing for a refusal. */
export async function request<Value>(world: World, work: (node: Node) => Promise<Value>): Promise<Value | undefined> {
  for (;;) {
    const node: Node | undefined = world.dice.pick(
      world.cluster.nodes.filter(({ process }) => process.role !== 'worker'),
    );
    const result = node ? await askNode(world, node, work) : await world.scheduler.sleep(PATIENCE_MS / 4);
    if (result instanceof RefusalError) {
      world.trace(() => `is refused: ${result.message}`);
      world.met.add(`refusal ${result.code}`);
      return undefined;
    }
    if (result) return result.value;
  }
}
