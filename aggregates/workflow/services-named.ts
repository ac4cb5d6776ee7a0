import { isJsonObject, type Json, type JsonObject } from '../json.ts';

const known = new WeakMap<JsonObject, string[]>();

/** Every name that the source may use for a service, before it is compiled. It errs towards too many. */
export function servicesNamedIn(source: JsonObject): string[] {
  const cached = known.get(source);
  if (cached) return cached;
  const names = new Set<string>();
  const unread: Json[] = [source];
  for (const value of unread) {
    if (typeof value !== 'object' || value === null) continue;
    const given = isJsonObject(value) ? [value.server_code, value.services].flat() : [];
    for (const name of given) if (typeof name === 'string') names.add(name.trim());
    for (const inner of Object.values(value)) unread.push(inner);
  }
  known.set(source, [...names]);
  return [...names];
}
