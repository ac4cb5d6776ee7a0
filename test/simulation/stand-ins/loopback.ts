import type { RequestListener } from 'node:http';
import type * as real from '../../../gateways/a2a-client/loopback.ts';
import { OutboundFailure } from '../../../gateways/outbound/failure.ts';
import { currentWorld } from '../current-world.ts';
import { type Answer, type Request, serve } from '../machine/http.ts';

export { isLocalUrl, LOCAL_BASE } from '../../../gateways/a2a-client/loopback.ts';

const LATE_MS = 15_000;
const TIMEOUT_MS = 30_000;

/** The network under A2A's requests and callbacks. It is far worse than a real loopback. */
export const createLoopback: typeof real.createLoopback = (makeRoutes) => {
  const world = currentWorld();
  const { scheduler, dice } = world;
  const node = scheduler.current;
  let routes: Promise<RequestListener> | undefined;
  let isClosed = false;

  const travel = (isLate: boolean, arrive: () => void): unknown =>
    scheduler.after(dice.between(0.2, isLate ? LATE_MS : 10), node, arrive);

  function send(request: Request, onAnswer: (answer: Answer) => void, onReset: () => void): void {
    // A loss shows as a broken connection, or as silence.
    const lose = (): unknown => dice.chance(0.7) && travel(false, onReset);
    const deliver = (reply: (answer: Answer) => void): void => {
      routes ??= makeRoutes();
      void routes.then((handle) => isClosed || serve(handle, request, reply));
    };
    if (world.strikes('lost request')) return void lose();
    travel(world.strikes('late request', LATE_MS), () =>
      deliver((answer) => {
        world.trace(() => `${request.method} ${request.path} gives ${answer.status}`);
        if (world.strikes('repeated request')) travel(true, () => deliver(() => {}));
        if (world.strikes('lost answer')) lose();
        else travel(world.strikes('late answer', LATE_MS), () => onAnswer(answer));
      }),
    );
  }

  return {
    fetch: (url, { method = 'GET', headers, body, signal, timeoutMs = TIMEOUT_MS } = {}) =>
      new Promise((resolve, reject) => {
        if (isClosed) throw new Error('The runtime has been stopped.');
        signal?.throwIfAborted();
        signal?.addEventListener('abort', () => reject(signal.reason));
        setTimeout(() => reject(new OutboundFailure('timeout', 'It did not answer in time.')), timeoutMs);
        const { pathname, search } = new URL(url);
        send(
          { method, path: pathname + search, headers: Object.fromEntries(new Headers(headers)), body: `${body ?? ''}` },
          ({ status, contentType, body }) =>
            resolve(new Response(body, { status, headers: { 'content-type': contentType } })),
          () => reject(new OutboundFailure('unreachable', 'The connection broke.')),
        );
      }),
    close() {
      isClosed = true;
    },
  };
};
