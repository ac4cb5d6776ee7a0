import type { Json } from '../../../aggregates/json.ts';
import type { World } from '../world.ts';
import type { ToolName } from './app.ts';
import type { Call } from './model.ts';

/** What someone asks refold for. */
export type Errand = { runId: string; agentCode: string; input: Json; threadId?: string };

export const callOf = (tool: ToolName, tag: string): Call => ({ name: `bank.${tool}`, input: { tag, amount: 10 } });

function writeScript(world: World, tag: string, mayDelegate: boolean): string {
  const { dice } = world;
  const some = <Item>(make: (index: number) => Item): Item[] =>
    Array.from({ length: dice.pick([1, 1, 2]) }, (_, index) => make(index));
  const anyCall = (callTag: string): Call =>
    mayDelegate && dice.chance(0.2)
      ? { name: 'delegate', input: { to: 'clerk', task: writeScript(world, callTag, false) } }
      : callOf(dice.pick(['look', 'pay', 'wire', 'wire', 'refund', 'refund', 'grant', 'fax']), callTag);
  world.people.scripts.set(
    tag,
    some((turn) => some((call) => anyCall(`${tag}.${turn}${call}`))),
  );
  return tag;
}

export function anyErrand(world: World, runId: string): Errand {
  const { dice } = world;
  if (dice.chance(0.3)) {
    const branch = dice.pick(['wire', 'grant', 'audit']);
    if (branch === 'audit') writeScript(world, `${runId}.audit`, false);
    return { runId, agentCode: 'payroll', input: { tag: runId, branch, staff: [1, 2, 3].slice(dice.whole(0, 3)) } };
  }
  const threadId = dice.pick(['a', 'a', 'b', undefined]);
  return { runId, agentCode: 'teller', input: writeScript(world, runId, true), threadId };
}

/** A run that calls one tool, or none. */
export function simpleErrand({ people }: World, runId: string, tool?: ToolName): Errand {
  people.scripts.set(runId, tool ? [[callOf(tool, runId)]] : []);
  return { runId, agentCode: 'clerk', input: runId };
}
