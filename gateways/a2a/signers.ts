import { storedAgent } from '../../commands/agents/find.ts';
import type { Peer } from '../../commands/tasks/caller.ts';
import type { Dependencies } from '../http/dependencies.ts';

/** An agent that may sign requests to this server. */
export async function signerNamed(
  { context, keys }: Pick<Dependencies, 'context' | 'keys'>,
  agentCode: string,
): Promise<{ peer: Peer; secret: string } | undefined> {
  // An agent that was deactivated still has to follow and cancel what its runs delegated.
  const isLocal = context.catalog.find(agentCode) || (await storedAgent(context, agentCode)).status !== 'new';
  const secret = isLocal ? keys.localSecret(agentCode) : undefined;
  return secret?.ok ? { peer: { agentCode, trusted: true }, secret: secret.value } : undefined;
}
