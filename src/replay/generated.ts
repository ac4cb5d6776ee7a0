import { type Json, type JsonObject, sameJson } from '../../aggregates/json.ts';

/** `first` and `second` are two parses of one input. Where they differ the schema makes a value up, and the recorded one stands. */
export function withGenerated(first: Json, second: Json | undefined, recorded: Json | undefined): Json {
  if (recorded === undefined || sameJson(first, second)) return first;
  if (typeof first !== 'object' || first === null) return recorded;
  const at = (parent: Json | undefined, key: string | number): Json | undefined => (parent as JsonObject | null)?.[key];
  const part = (value: Json, key: string | number): Json => withGenerated(value, at(second, key), at(recorded, key));
  return Array.isArray(first)
    ? first.map(part)
    : Object.fromEntries(Object.entries(first).map(([key, value]) => [key, part(value, key)]));
}
