import { APICallError, type LanguageModelV3 } from '@ai-sdk/provider';
import { scriptedModel } from '../../../src/testing/scripted-model.ts';
import type { ScriptedReply } from '../../../src/testing/scripted-reply.ts';
import type { ScriptedRequest } from '../../../src/testing/scripted-request.ts';
import { currentWorld } from '../current-world.ts';

export type Call = { name: string; input: object };

/** The calls of each turn. */
export type Script = Call[][];

const isSame = (one: { input: unknown }, other: { input: unknown }): boolean =>
  JSON.stringify(one.input) === JSON.stringify(other.input);

/** Follows the script that the user's message names. Like a careless model, it repeats a transfer of unknown outcome. */
function reply({ userText, messages, toolResults }: ScriptedRequest): ScriptedReply {
  const made = messages.flatMap(({ toolCalls = [] }) => toolCalls);
  const doubtful = messages
    .findLast(({ role }) => role === 'assistant')
    ?.toolCalls?.filter((call, index) => call.name === 'bank_wire' && /unknown/.test(toolResults[index]?.text ?? ''))
    .filter((call) => made.filter((other) => isSame(call, other)).length === 1);
  if (doubtful?.length) return { toolCalls: doubtful.map(({ name, input }) => ({ name, input })) };
  const script = currentWorld().people.scripts.get(userText) ?? [];
  const toolCalls = script.find((calls) => !calls.some((call) => made.some((other) => isSame(call, other))));
  return toolCalls ? { toolCalls } : `Done with ${userText}.`;
}

export const model: LanguageModelV3 = {
  ...scriptedModel([]),
  async doStream(call) {
    const world = currentWorld();
    await world.scheduler.sleep(world.dice.between(10, 1500));
    if (!world.strikes('model outage')) return scriptedModel(reply).doStream(call);
    throw new APICallError({ message: 'Overloaded.', url: '', requestBodyValues: {}, statusCode: 503 });
  },
};
