import { invalid, ok, type Result } from '../../aggregates/refusal.ts';

const MAX_URL_LENGTH = 8192;

/** The URL parser has already turned every other spelling of these addresses into this one. */
const LOOPBACK_HOST = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** The host, without the brackets of an IPv6 address. */
export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[(.*)\]$/, '$1');

/** What every outbound URL must be, whoever gave it. A refusal names `field`, and never quotes the URL. */
export function checkUrl(text: string, field = 'url'): Result<URL> {
  const problem = (reason: string): Result<URL> => invalid({ field, reason });
  if (text.length > MAX_URL_LENGTH) return problem(`must be at most ${MAX_URL_LENGTH} characters long`);
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'https:' && !(url?.protocol === 'http:' && LOOPBACK_HOST.test(url.hostname))) {
    return problem('must be an https URL, or an http one on loopback');
  }
  return url.username || url.password ? problem('must hold no user name or password') : ok(url);
}
