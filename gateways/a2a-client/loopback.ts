import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { isSameSecret } from '../identity/hmac.ts';
import type { OutboundFetch, OutboundInit } from '../outbound/outbound.ts';

/**
 * Stands for whichever process uses the URL. A local agent is called under it, and a local child's push target is
 * stored under it, so the callback reaches the parent after a restart and from any node.
 */
export const LOCAL_BASE = 'local://refold';

export const isLocalUrl = (url: string): boolean => url.startsWith(`${LOCAL_BASE}/a2a/agents/`);

/** The way to this process's own A2A routes. */
export type Loopback = {
  /** Takes a URL that `isLocalUrl`, and is otherwise an outbound call. The request still needs its signature. */
  fetch(url: string | URL, init?: OutboundInit): Promise<Response>;
};

const KEY_HEADER = 'x-refold-loopback';

/** It listens from the first call on, answers only this process, and never keeps it alive. */
export function createLoopback(
  routes: () => Promise<RequestListener>,
  fetch: OutboundFetch,
): Loopback & { close(): void } {
  // Other users of the machine can reach the port, and the routes of `refold run` ask for no token.
  const key = randomBytes(32).toString('hex');
  let server: Server | undefined;
  let origin: Promise<string> | undefined;
  let isClosed = false;

  async function listen(): Promise<string> {
    const handle = await routes();
    server = createServer((req, res) =>
      isSameSecret(String(req.headers[KEY_HEADER]), key) ? handle(req, res) : res.writeHead(404).end(),
    );
    server.on('connection', (socket) => socket.unref());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(server.unref().address() as AddressInfo).port}`;
  }

  return {
    async fetch(url, init) {
      if (isClosed) throw new Error('The runtime has been stopped.');
      origin ??= listen().catch((error: unknown) => {
        origin = undefined;
        throw error;
      });
      const { pathname, search } = new URL(url);
      const headers = new Headers(init?.headers);
      headers.set(KEY_HEADER, key);
      return fetch((await origin) + pathname + search, { ...init, headers, breaker: false });
    },
    close() {
      isClosed = true;
      void origin?.then(
        () => server?.close().closeAllConnections(),
        () => {},
      );
    },
  };
}
