import type { ExchangeKind } from '../../aggregates/delegation/events.ts';
import type { Delegation } from '../../aggregates/delegation/state.ts';
import type { Peers } from '../../commands/delegations/peers.ts';
import type { ClientDependencies } from './dependencies.ts';
import { Directory } from './directory.ts';
import { EXCHANGES } from './exchanges.ts';
import { garbage, PeerFailure, timedOut } from './failure.ts';
import { reasonOf } from './task-report.ts';

/** Some three seconds of them. */
const MAX_GARBLED_ANSWERS = 5;

/** A task that was accepted is not given up for a bad moment, such as a proxy's page or a credential being changed. */
function isLasting({ kind }: PeerFailure, reason: string, exchange: ExchangeKind, delegation: Delegation): boolean {
  if (kind === 'outage' || kind === 'fault') return false;
  if (exchange === 'send' || kind === 'unknown_task' || kind === 'too_large') return true;
  const isRepeated = delegation.lastError?.split(':')[0] === reason.split(':')[0];
  return kind === 'garbage' && isRepeated && delegation.failures >= MAX_GARBLED_ANSWERS;
}

/** A card is fetched for all who wait for it, so each of them stops waiting on its own. */
const unlessAborted = <Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> =>
  new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(timedOut()));
    if (signal.aborted) reject(timedOut());
    work.then(resolve, reject);
  });

export function createClient(dependencies: ClientDependencies): Peers {
  const directory = new Directory(dependencies);
  return {
    async exchange(delegation, kind, signal) {
      const { request } = delegation;
      const work = directory
        .peerOf(request, signal)
        .then((peer) => EXCHANGES[kind]({ dependencies, delegation, peer }));
      try {
        return { task: await unlessAborted(work, signal) };
      } catch (thrown) {
        // Anything else comes from reading a value that is not of the shape that A2A gives it.
        const failure = thrown instanceof PeerFailure ? thrown : garbage(String(thrown));
        if (failure.kind !== 'unknown_task') directory.forget(request);
        const error = reasonOf(dependencies, failure.message);
        return { error, lasting: isLasting(failure, error, kind, delegation), retryAfterMs: failure.retryAfterMs };
      }
    },
  };
}
