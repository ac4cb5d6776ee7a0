import { toolsIn } from '../../aggregates/definition/graph.ts';
import { isJsonObject, type Json, type JsonObject } from '../../aggregates/json.ts';
import type { FieldProblem } from '../../aggregates/refusal.ts';
import type { CompiledAgent } from './compile.ts';
import { parseWith } from './schema.ts';

const MAX_KEY_SHOWN = 64;

/** A schema drops these silently, so an edit with a misspelt `amount` would run with the default. */
function strayKeys(input: Json, { properties, additionalProperties }: JsonObject = {}): FieldProblem[] {
  if (!isJsonObject(input) || !isJsonObject(properties) || additionalProperties !== undefined) return [];
  const stray = Object.keys(input).find((key) => !Object.hasOwn(properties, key));
  return stray === undefined
    ? []
    : [{ field: stray.slice(0, MAX_KEY_SHOWN), reason: 'is not an argument of this tool' }];
}

/** What today's code has against an approver's edit of a call. */
export async function toolInputProblems(
  agent: CompiledAgent | undefined,
  toolName: string,
  input: Json,
): Promise<FieldProblem[]> {
  const schema = agent?.tools.get(toolName)?.input ?? agent?.flowInputs.get(toolName);
  if (!agent || !schema) return [];
  const { problems } = await parseWith(schema, structuredClone(input)).catch(() => ({
    problems: [{ field: '', reason: "made the tool's input schema throw" }],
  }));
  const offered = [...toolsIn(agent.definition.graph)];
  return problems ?? strayKeys(input, offered.find(({ name }) => name === toolName)?.inputSchema);
}
