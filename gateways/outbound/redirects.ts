import { OutboundFailure } from './failure.ts';
import { checkUrl } from './url.ts';

export type Hop = { url: URL; method: string; headers: Headers; body?: string | Uint8Array };

const REDIRECTS = [301, 302, 303, 307, 308];
const KEEP_THE_METHOD = [307, 308];
/** Any other header may be a credential. */
const HARMLESS_HEADERS = ['accept', 'accept-language', 'user-agent', 'a2a-version'];

/** The request that follows an answer, or nothing if that answer is the last. */
export function hopAfter(hop: Hop, status: number, location: unknown): Hop | undefined {
  if (!REDIRECTS.includes(status) || typeof location !== 'string') return undefined;
  const checked = checkUrl(URL.canParse(location, hop.url.href) ? new URL(location, hop.url).href : '', 'its target');
  if (!checked.ok) {
    throw new OutboundFailure('forbidden', `${hop.url.origin} redirects, and ${checked.refusal.message}.`);
  }
  const url = checked.value;
  const isSameOrigin = url.origin === hop.url.origin;
  // A body may hold credentials too, and a write that became a read would pass for done.
  if (hop.method !== 'GET' && hop.method !== 'HEAD') {
    return isSameOrigin && KEEP_THE_METHOD.includes(status) ? { ...hop, url } : undefined;
  }
  const headers = [...hop.headers].filter(([name]) => isSameOrigin || HARMLESS_HEADERS.includes(name));
  return { ...hop, url, headers: new Headers(headers) };
}
