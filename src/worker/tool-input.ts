import { isDeepStrictEqual } from 'node:util';
import { copyOf, isJsonObject, type Json, toJson } from '../../aggregates/json.ts';
import { describeProblems } from '../../aggregates/refusal.ts';
import type { Run, Step } from '../../aggregates/run/state.ts';
import { parseWith, type Schema } from '../authoring/schema.ts';

/** JSON drops a property that is undefined, and that is the only loss allowed. */
function survivesJson(value: unknown, json: Json | undefined): boolean {
  if (typeof value !== 'object' || value === null) return value === json;
  if (typeof json !== 'object' || json === null || Object.getPrototypeOf(value) !== Object.getPrototypeOf(json)) {
    return false;
  }
  return Object.entries(value).every(([key, child]) => survivesJson(child, (json as Record<string, Json>)[key]));
}

function losslessJson(value: unknown): Json | undefined {
  try {
    const json = toJson(value);
    return survivesJson(value, json) ? json : undefined;
  } catch {
    return undefined;
  }
}

/** Whether the edit hands back a value as it was shown, which the schema then changes a second time. */
function transformsTwice(shown: Json | undefined, edit: Json | undefined, parsed: Json | undefined): boolean {
  if (
    typeof shown !== 'object' ||
    typeof edit !== 'object' ||
    typeof parsed !== 'object' ||
    !shown ||
    !edit ||
    !parsed
  ) {
    return edit !== undefined && edit === shown && !isDeepStrictEqual(parsed, shown);
  }
  const at = (parent: object, key: string): Json | undefined => (parent as Record<string, Json>)[key];
  return Object.keys(edit).some((key) => transformsTwice(at(shown, key), at(edit, key), at(parsed, key)));
}

/** The call's arguments as its tool will get them, or why it cannot have them. */
export async function parseInput(schema: Schema, run: Run, step: Step): Promise<{ input: Json } | { why: string }> {
  const { proposed, approved, checked } = step.call ?? {};
  const parsed = await parseWith(schema, copyOf(proposed));
  if (parsed.problems) return { why: `Invalid arguments. ${describeProblems(parsed.problems)}` };
  const input = losslessJson(parsed.value);
  if (input === undefined) {
    return { why: `The input schema of ${step.name} makes a value that is not JSON. Convert it in run().` };
  }
  const isEdit = approved && !checked && isJsonObject(proposed);
  const shown = isEdit
    ? run.waits.find(({ path, end }) => path === step.path && end?.decision === 'approved')
    : undefined;
  // Dollars that were shown as cents and sent back as cents would be paid a hundred times over.
  return shown && transformsTwice(shown.input, proposed, input)
    ? { why: "Not run: the approver's edit holds a value that the input schema had already transformed." }
    : { input };
}
