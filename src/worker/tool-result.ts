import type { z } from 'zod';
import { type Json, nestsDeeperThan } from '../../aggregates/json.ts';
import type { Limits } from '../../aggregates/limits.ts';
import { describeProblems, problemsOf } from '../../aggregates/refusal.ts';
import type { HideSecrets } from '../secrets.ts';

export async function checkResult(schema: z.ZodType | undefined, result: unknown): Promise<unknown> {
  const parsed = await schema?.safeParseAsync(result);
  if (parsed?.error)
    throw new Error(`It does not fit the output schema: ${describeProblems(problemsOf(parsed.error))}.`);
  return parsed ? parsed.data : result;
}

/** The value as it is recorded. It throws for one that cannot be. */
export function recordable(value: unknown, limits: Limits, hideSecrets: HideSecrets): Json {
  const text = JSON.stringify(value) ?? 'null';
  const bytes = Buffer.byteLength(text);
  if (bytes > limits.toolResultBytes) {
    throw new Error(`It has ${bytes} bytes, and the limit is ${limits.toolResultBytes} (LIMIT_TOOL_RESULT_BYTES).`);
  }
  const json: Json = JSON.parse(hideSecrets(text));
  if (nestsDeeperThan(json, limits.jsonDepth)) {
    throw new Error(`It is nested deeper than ${limits.jsonDepth} levels (LIMIT_JSON_DEPTH).`);
  }
  return json;
}
