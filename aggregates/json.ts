import { isDeepStrictEqual } from 'node:util';

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export const isJsonObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The value as it will be after a trip through the store, so that a first run and a recovered one see the same. */
export const toJson = (value: unknown): Json => JSON.parse(JSON.stringify(value) ?? 'null');

/** For a value that is JSON already. It is several times faster than `structuredClone`. */
export const copyOf = <Value>(value: Value): Value =>
  typeof value === 'object' ? JSON.parse(JSON.stringify(value)) : value;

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
  else for (const [key, child] of Object.entries(value)) size += child === undefined ? 0 : key.length + sizeOf(child);
  return size;
}

/** A string is its own text; any other value is written as JSON. */
export const asText = (value: Json): string => (typeof value === 'string' ? value : JSON.stringify(value));

/** Touches only strings and keys, so that what was JSON stays JSON. */
export function mapStrings(json: Json, change: (text: string) => string): Json {
  if (typeof json === 'string') return change(json);
  if (Array.isArray(json)) return json.map((item) => mapStrings(item, change));
  if (!isJsonObject(json)) return json;
  return Object.fromEntries(Object.entries(json).map(([key, value]) => [change(key), mapStrings(value, change)]));
}
