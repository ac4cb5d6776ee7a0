import { storedAgent } from '../../commands/agents/find.ts';
import { peerOf } from '../../commands/agents/published.ts';
import type { Peer } from '../../commands/tasks/caller.ts';
import type { Dependencies } from '../http/dependencies.ts';

type Means = Pick<Dependencies, 'context' | 'keys'>;
type Signer = { peer: Peer; secret: string };

async function localSigner({ context, keys }: Means, agentCode: string): Promise<Signer | undefined> {
  // An agent that was deactivated still has to follow and cancel what its runs delegated.
  const isLocal = context.catalog.find(agentCode) || (await storedAgent(context, agentCode)).status !== 'new';
  const secret = isLocal ? keys.localSecret(agentCode) : undefined;
  return secret?.ok ? { peer: { agentCode, trusted: true, isLocal: true }, secret: secret.value } : undefined;
}

export async function outsideSigner({ context, keys }: Means, agentCode: string): Promise<Signer | undefined> {
  const known = await peerOf(context, agentCode);
  // A bearer token travels with every request, so it proves nothing as a key.
  if (!known || known.authType === 'bearer' || known.authType === 'none') return undefined;
  const secret = keys.signingCredential(known.credentialRef);
  const vettedOrigin = known.vetted ? new URL(known.address).origin : undefined;
  const peer = { agentCode, trusted: known.trusted, vettedOrigin, tenant: known.owner?.tenant };
  return secret.ok ? { peer, secret: secret.value } : undefined;
}

/** Who may sign under this code. A stored agent can have both an endpoint, which comes first, and workflows here. */
export const signersNamed = async (means: Means, agentCode: string): Promise<Signer[]> =>
  [await outsideSigner(means, agentCode), await localSigner(means, agentCode)].filter((signer) => signer !== undefined);
