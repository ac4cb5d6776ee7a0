import { parse } from 'node:querystring';
import type { Request } from 'express';
import { invalid, ok, type Result } from '../../aggregates/refusal.ts';

/** Not `req.query`, whose parser a host app chooses. A parameter with no value counts as absent. */
export function queryOf({ url }: Request): Result<object> {
  const text = /\?(.*)/.exec(url)?.[1] ?? '';
  try {
    // The parser would put U+FFFD for a broken escape, and the request would ask for something else.
    decodeURIComponent(text);
  } catch {
    return invalid({ field: 'query', reason: 'is not valid percent-encoded UTF-8' });
  }
  return ok(Object.fromEntries(Object.entries(parse(text)).filter(([, value]) => value !== '')));
}
