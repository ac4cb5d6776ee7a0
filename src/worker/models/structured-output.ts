import { type JsonObject, mapStrings, nestsDeeperThan, parseJson, toJson } from '../../../aggregates/json.ts';
import { problemsAgainst } from '../../../aggregates/json-schema.ts';
import { describeProblems, type FieldProblem } from '../../../aggregates/refusal.ts';
import type { StepOutcome } from '../../../aggregates/run/commands.ts';
import type { ErrorCode } from '../../../aggregates/run/events.ts';
import { parseWith, type Schema } from '../../authoring/schema.ts';
import type { Surroundings } from '../surroundings.ts';
import { answerWithin, describeThrown, remark } from '../user-code.ts';

const FENCED = /^```(?:json)?([\s\S]*)```$/i;

/** Reads the answer of an agent that has an `output` schema. After `invalid_output` the model may try again. */
export async function parseOutput(
  { context: { limits, timers }, hideSecrets }: Surroundings,
  text: string,
  { pinned, today: schema }: { pinned: JsonObject; today: Schema | undefined },
  stop: AbortSignal,
): Promise<StepOutcome> {
  const failed = (code: ErrorCode, why: string): StepOutcome => ({
    status: 'failed',
    error: { code, message: remark(why, hideSecrets) },
  });
  const json = parseJson(FENCED.exec(text.trim())?.[1] ?? text);
  if (json === undefined) return failed('invalid_output', 'The answer is not JSON.');
  if (nestsDeeperThan(json, limits.jsonDepth)) {
    return failed('invalid_output', `The answer is nested deeper than ${limits.jsonDepth} levels (LIMIT_JSON_DEPTH).`);
  }
  const misfit = (problems: FieldProblem[]): StepOutcome =>
    failed('invalid_output', `The answer does not fit the schema: ${describeProblems(problems)}.`);
  if (!schema) {
    const problems = problemsAgainst(pinned, json);
    return problems.length > 0
      ? misfit(problems)
      : { status: 'success', output: mapStrings(toJson(json), hideSecrets) };
  }
  try {
    const parsed = await answerWithin(timers, limits.toolTimeoutMs, parseWith(schema, json), stop);
    if (!parsed) {
      return failed(
        'guard_error',
        `The output schema gave no answer within ${limits.toolTimeoutMs} ms (LIMIT_TOOL_TIMEOUT_MS).`,
      );
    }
    return parsed.problems
      ? misfit(parsed.problems)
      : { status: 'success', output: mapStrings(toJson(parsed.value), hideSecrets) };
  } catch (thrown) {
    return failed('guard_error', `The output schema failed: ${describeThrown(thrown, hideSecrets)}`);
  }
}
