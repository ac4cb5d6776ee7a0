import { isDeepStrictEqual } from 'node:util';

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export const isJsonObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The value as it will be after a trip through the store, so that a first run and a recovered one see the same. */
export const toJson = (value: unknown): Json => JSON.parse(JSON.stringify(value) ?? 'null');

/** As `toJson`, for a value that was parsed from JSON. It is many times faster, and shares the strings. */
export const copyOf = <Value>(value: Value): Value => mapStrings(value as Json, unchanged) as Value;

const unchanged = (text: string): string => text;

/**
 * As `{ ...base, ...more }`, for hot paths. In Node 20 a spread that then gains a key takes ten times as long, and leaves
 * a hidden class behind that only a full collection frees. It is not for keys that come from outside.
 */
export const extended = <Base extends object, const More extends object>(base: Base, more: More): Base & More =>
  Object.assign({}, base, more);

/** Whether the two are equal once stored, where a key that is undefined is no key, and -0 is 0. */
export const sameJson = (one: unknown, other: unknown): boolean => isDeepStrictEqual(toJson(one), toJson(other));

export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function nestsDeeperThan(value: unknown, maxDepth: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return maxDepth === 0 || Object.values(value).some((child) => nestsDeeperThan(child, maxDepth - 1));
}

/** About the length of its JSON, without the cost of writing that. */
export function sizeOf(value: unknown): number {
  if (typeof value === 'string') return value.length + 2;
  if (typeof value !== 'object' || value === null) return value === undefined ? 0 : 4;
  let size = 2;
  if (Array.isArray(value)) for (const item of value) size += sizeOf(item);
  else {
    for (const key of Object.keys(value)) {
      const child = (value as JsonObject)[key];
      size += child === undefined ? 0 : key.length + sizeOf(child);
    }
  }
  return size;
}

/** A string is its own text; any other value is written as JSON. */
export const asText = (value: Json): string => (typeof value === 'string' ? value : JSON.stringify(value));

/** Changes only strings and keys, so that what was JSON stays JSON. The rest is given as it will be stored. */
export function mapStrings(json: Json, change: (text: string) => string): Json {
  if (typeof json === 'string') return change(json);
  // Parsing can give -0, the infinity of 1e999 and, with a host app's reviver, a Date.
  if (typeof json === 'number') return Number.isFinite(json) ? json || 0 : null;
  if (Array.isArray(json)) return json.map((item) => mapStrings(item, change));
  if (!isJsonObject(json)) return json;
  if (typeof json.toJSON === 'function') return mapStrings(toJson(json), change);
  let copy: JsonObject = {};
  for (const key of Object.keys(json)) {
    const value = json[key];
    if (value === undefined) continue;
    const [name, mapped] = [change(key), mapStrings(value, change)];
    // Assigning to that key would set the prototype.
    if (name === '__proto__') copy = { ...copy, [name]: mapped };
    else copy[name] = mapped;
  }
  return copy;
}
