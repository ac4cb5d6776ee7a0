import { isIP } from 'node:net';
import type { Dispatcher } from 'undici';
import { invalid, type Result } from '../../aggregates/refusal.ts';
import type { Clock, Timers } from '../../commands/ports.ts';
import { reachOf } from './address.ts';
import { type BreakerSettings, type BreakerState, Breakers } from './breakers.ts';
import { OUT_OF_REACH, openDialler } from './dialler.ts';
import { OutboundFailure } from './failure.ts';
import { type Hop, hopAfter } from './redirects.ts';
import { discard, responseOf } from './response.ts';
import { checkUrl, hostOf } from './url.ts';

export type OutboundSettings = {
  /** What a non-admin's URL may reach besides public addresses: kinds, addresses and CIDR ranges. */
  allow: readonly string[];
  timeoutMs: number;
  maxBytes: number;
  /** Absent turns the breakers off. */
  breaker?: BreakerSettings;
};

/** Of `RequestInit` it heeds the method, the headers, the signal, `redirect: 'manual'` and a body of text or bytes. */
export type OutboundInit = RequestInit & {
  /** For the whole exchange, with its redirects and its body. */
  timeoutMs?: number;
  maxBytes?: number;
  /** Gives the body as it comes. The timeout then ends with the headers, and the caller's signal bounds the rest. */
  streamed?: boolean;
  /** The name of the breaker, or false for none. By default it is the URL's origin. */
  breaker?: string | false;
};

/** Rejects with an `OutboundFailure`, or with the reason of the caller's signal. Any HTTP status is an answer. */
export type OutboundFetch = (input: string | URL | Request, init?: OutboundInit) => Promise<Response>;

/** `check` is for the moment at which a URL is given. It asks no name server, so `fetch` may still refuse. */
export type Channel = { check(url: string, field?: string): Result<URL>; fetch: OutboundFetch };

export type Outbound = {
  /** For a URL that an admin or the app's code gave. */
  trusted: Channel;
  /** For a URL from anyone else. */
  guarded: Channel;
  breakerStates(): BreakerState[];
  close(): Promise<void>;
};

type Trust = 'trusted' | 'guarded';

const MAX_REDIRECTS = 5;

function firstHop(input: string | URL | Request, { method = 'GET', headers, body }: OutboundInit): Hop {
  if (input instanceof Request || !(body == null || typeof body === 'string' || body instanceof Uint8Array)) {
    throw new TypeError('An outbound call takes a URL, and a body of text or bytes.');
  }
  const url = checkUrl(String(input));
  if (!url.ok) throw new OutboundFailure('forbidden', `The URL ${url.refusal.fields?.[0]?.reason}.`);
  return { url: url.value, method: method.toUpperCase(), headers: new Headers(headers), body: body ?? undefined };
}

function failureOf(cause: unknown, { origin }: URL): OutboundFailure {
  if (cause instanceof OutboundFailure) return cause;
  const why = (cause as NodeJS.ErrnoException).code ?? 'its answer is not valid HTTP';
  return new OutboundFailure('unreachable', `The call to ${origin} failed: ${why}.`, { cause });
}

/** undici heeds a signal only once it has a connection. */
function unlessAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason));
    work.then(resolve, reject);
  });
}

export function createOutbound(
  settings: OutboundSettings,
  { clock, timers }: { clock: Clock; timers: Timers },
): Outbound {
  const reach = { trusted: () => true, guarded: reachOf(settings.allow) };
  // Apart, so that a guarded call never borrows a connection that it could not have made.
  const diallers: Partial<Record<Trust, Promise<Dispatcher>>> = {};

  const allBreakers: Breakers[] = [];

  async function exchange(trust: Trust, first: Hop, init: OutboundInit, signal: AbortSignal): Promise<Response> {
    for (let hop = first, redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const { url, method, headers, body } = hop;
      // Whoever vouched for a URL did not choose where its server points to.
      const by = url.origin === first.url.origin ? trust : 'guarded';
      diallers[by] ??= openDialler(reach[by]);
      const answer = await (await diallers[by]).request({
        origin: url.origin,
        path: url.pathname + url.search,
        method: method as Dispatcher.HttpMethod,
        headers: { 'user-agent': 'refold', ...Object.fromEntries(headers) },
        body,
        signal,
      });
      try {
        const next = init.redirect === 'manual' ? undefined : hopAfter(hop, answer.statusCode, answer.headers.location);
        if (!next) return await responseOf(answer, url, init.maxBytes ?? settings.maxBytes, init.streamed === true);
        discard(answer);
        hop = next;
      } catch (error) {
        discard(answer);
        throw error;
      }
    }
    throw new OutboundFailure('redirects', `${first.url.origin} redirects more than ${MAX_REDIRECTS} times.`);
  }

  async function inTime(trust: Trust, hop: Hop, init: OutboundInit): Promise<Response> {
    const { timeoutMs = settings.timeoutMs, signal } = init;
    const ending = new AbortController();
    const giveUp = (): void => ending.abort(signal?.reason);
    signal?.addEventListener('abort', giveUp, { once: true });
    const cancelTimer = timers.after(timeoutMs, () =>
      ending.abort(new OutboundFailure('timeout', `${hop.url.origin} did not answer within ${timeoutMs} ms.`)),
    );
    try {
      return await unlessAborted(exchange(trust, hop, init, ending.signal), ending.signal);
    } finally {
      cancelTimer();
      if (!init.streamed) signal?.removeEventListener('abort', giveUp);
    }
  }

  function channel(trust: Trust): Channel {
    // Apart, so that a member's failing URL does not cut off an admin's on the same server.
    const breakers = settings.breaker && new Breakers(settings.breaker, clock);
    if (breakers) allBreakers.push(breakers);
    const check: Channel['check'] = (text, field = 'url') => {
      const url = checkUrl(text, field);
      const host = url.ok ? hostOf(url.value) : '';
      const addresses = host === 'localhost' ? ['127.0.0.1', '::1'] : [host].filter(isIP);
      return addresses.length === 0 || addresses.some(reach[trust]) ? url : invalid({ field, reason: OUT_OF_REACH });
    };
    const fetch: OutboundFetch = async (input, init = {}) => {
      const hop = firstHop(input, init);
      init.signal?.throwIfAborted();
      const { origin } = hop.url;
      const report = breakers && init.breaker !== false ? breakers.admit(init.breaker ?? origin) : () => {};
      if (!report)
        throw new OutboundFailure('breaker_open', `${origin} keeps failing, and is left alone for a moment.`);
      try {
        const response = await inTime(trust, hop, init);
        report(response.status === 429 || response.status >= 500 ? 'failed' : 'well');
        return response;
      } catch (cause) {
        const failure = init.signal?.aborted ? undefined : failureOf(cause, hop.url);
        report(failure?.reason === 'timeout' || failure?.reason === 'unreachable' ? 'failed' : 'unknown');
        throw failure ?? init.signal?.reason;
      }
    };
    return { check, fetch };
  }

  const close = async (): Promise<void> => {
    for (const dialler of Object.values(diallers)) await (await dialler).destroy();
  };
  const breakerStates = (): BreakerState[] => allBreakers.flatMap((breakers) => breakers.states());
  return { trusted: channel('trusted'), guarded: channel('guarded'), breakerStates, close };
}
