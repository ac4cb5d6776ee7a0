import type { Peers } from '../../commands/delegations/peers.ts';
import type { ClientDependencies } from './dependencies.ts';

/** The A2A client. It and the SDK are loaded by the first delegation. */
export function createPeers(dependencies: ClientDependencies): Peers {
  let client: Promise<Peers> | undefined;
  return {
    async exchange(delegation, kind, signal) {
      client ??= import('./client.ts').then(({ createClient }) => createClient(dependencies));
      return (await client).exchange(delegation, kind, signal);
    },
  };
}
