import { type Json, mapStrings, nestsDeeperThan } from '../../aggregates/json.ts';
import type { Limits } from '../../aggregates/limits.ts';
import { describeProblems } from '../../aggregates/refusal.ts';
import { parseWith, type Schema } from '../authoring/schema.ts';
import type { HideSecrets } from '../secrets.ts';

export async function checkResult(schema: Schema | undefined, result: unknown): Promise<unknown> {
  if (!schema) return result;
  const parsed = await parseWith(schema, result);
  if (parsed.problems) throw new Error(`It does not fit the output schema: ${describeProblems(parsed.problems)}.`);
  return parsed.value;
}

/** The value as it is recorded. It throws for one that cannot be. */
export function recordable(value: unknown, limits: Limits, hideSecrets: HideSecrets): Json {
  const text = JSON.stringify(value) ?? 'null';
  const bytes = Buffer.byteLength(text);
  if (bytes > limits.toolResultBytes) {
    throw new Error(`It has ${bytes} bytes, and the limit is ${limits.toolResultBytes} (LIMIT_TOOL_RESULT_BYTES).`);
  }
  const json: Json = JSON.parse(text);
  if (nestsDeeperThan(json, limits.jsonDepth)) {
    throw new Error(`It is nested deeper than ${limits.jsonDepth} levels (LIMIT_JSON_DEPTH).`);
  }
  return mapStrings(json, hideSecrets);
}
