import type { Request } from 'express';

export const VERSION_HEADER = 'a2a-version';
export const LEGACY_VERSION = '0.3';
export const CURRENT_VERSION = '1.0';
export const VERSIONS = [CURRENT_VERSION, LEGACY_VERSION];

/** A request that names none means 0.3, and a patch number does not count. */
export function versionOf(req: Request): string {
  const named = String(req.headers[VERSION_HEADER] ?? req.query['A2A-Version'] ?? '').trim();
  return named.replace(/^(\d+\.\d+)\.\d+$/, '$1') || LEGACY_VERSION;
}
