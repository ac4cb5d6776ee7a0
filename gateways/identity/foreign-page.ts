import type { Request } from 'express';

/**
 * Whether a page of another origin made the browser send this, and with it the user's cookies. A browser names the
 * origin on every request that is not a GET, and on every GET whose answer another origin could read.
 */
export function isFromForeignPage(req: Request, allowedOrigins: readonly string[]): boolean {
  const { origin, 'sec-fetch-site': site } = req.headers;
  if (origin === undefined || allowedOrigins.includes(origin)) return false;
  // The browser's own word also holds behind a proxy that rewrites Host, but is given only to HTTPS and loopback.
  if (site !== undefined) return site !== 'same-origin';
  return !URL.canParse(origin) || new URL(origin).host !== req.host;
}
