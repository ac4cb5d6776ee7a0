import { isJsonObject, type Json, type JsonObject } from '../../aggregates/json.ts';

/** Providers refuse a whole request for half a surrogate pair, in a key or in a value. */
export const wellFormedObject = (object: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key.toWellFormed(), wellFormed(value)]));

function wellFormed(value: Json): Json {
  if (typeof value === 'string') return value.toWellFormed();
  if (Array.isArray(value)) return value.map(wellFormed);
  return isJsonObject(value) ? wellFormedObject(value) : value;
}
