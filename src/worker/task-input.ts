import { type Json, type JsonObject, nestsDeeperThan, parseJson } from '../../aggregates/json.ts';
import { problemsAgainst } from '../../aggregates/json-schema.ts';

/** A model writes its task as text. This is what that stands for to a capability with a schema, which it may not fit. */
export function taskAsInput(task: string, schema: JsonObject, maxDepth: number): Json {
  if (schema.type === 'string') return task;
  const spelt = parseJson(task) ?? null;
  if (nestsDeeperThan(spelt, maxDepth)) return task;
  if (typeof spelt === 'object' && spelt !== null) return spelt;
  const readings = [task, spelt ?? task, { message: task }];
  return readings.find((reading) => problemsAgainst(schema, reading).length === 0) ?? task;
}
