import { offersOf } from '../../aggregates/agent/capabilities.ts';
import type { CapabilityContent, Profile } from '../../aggregates/agent/events.ts';
import type { RouteEndpoint } from '../../aggregates/agent/route.ts';
import { activeWorkflow, inOrder } from '../../aggregates/agent/state.ts';
import type { Owner } from '../../aggregates/principal.ts';
import type { Context } from '../context.ts';
import type { CatalogEntry } from '../ports.ts';
import { storedAgent } from './find.ts';

/** `workflowVersion` is what to start for it. An agent in code has none. */
export type Skill = Omit<CapabilityContent, 'config'> & { code: string; workflowVersion?: number };

/** What a card is made from. `skills` are in the order of their codes, and there is at least one. */
export type PublishedAgent = Profile & { agentCode: string; version: string; scopes: string[]; skills: Skill[] };

/** An agent or a flow of the app's code has one skill, of its own name. */
export function skillOf({ definition }: CatalogEntry): Skill {
  const { agentCode, description, inputSchema, graph } = definition;
  const [node] = graph.nodes;
  const outputSchema = node?.type === 'agent_loop' ? node.config.outputSchema : undefined;
  return { code: agentCode, name: agentCode, description, version: '0', inputSchema, outputSchema };
}

/** An agent that this runtime runs and serves. Whether a caller may start it is for `startRun` to say. */
export async function publishedAgent(context: Context, agentCode: string): Promise<PublishedAgent | undefined> {
  const entry = context.catalog.find(agentCode);
  if (entry && !entry.builtIn) {
    const { description, scopes } = entry.definition;
    return { agentCode, name: agentCode, description, version: entry.checksum, scopes, skills: [skillOf(entry)] };
  }
  const agent = await storedAgent(context, agentCode);
  const skills = offersOf(agent)
    .filter(({ kind }) => kind === 'workflow')
    .map(({ code, workflowVersion, content: { config: _private, ...shown } }) => ({ code, workflowVersion, ...shown }));
  if (agent.status !== 'active' || skills.length === 0) return undefined;
  const { name, description } = agent;
  return { agentCode, name, description, version: String(activeWorkflow(agent)?.version), scopes: [], skills };
}

/** An outside agent that has a secret, with which it may sign. One in the app's code has no owner. */
type Peer = Pick<RouteEndpoint, 'authType' | 'trusted' | 'address' | 'vetted'> & {
  credentialRef: string;
  owner?: Owner;
};

/** A peer whose card cannot be read just now is still who it was, and may have a result to bring. */
export async function peerOf(context: Context, agentCode: string): Promise<Peer | undefined> {
  const remote = context.catalog.remotes.get(agentCode);
  const agent = await storedAgent(context, agentCode);
  const proven = inOrder(agent.endpoints).filter(({ status, lastHealthyAt }) => status !== 'inactive' && lastHealthyAt);
  const stored = agent.status === 'active' || agent.suspended ? proven : [];
  const endpoint = remote?.endpoint ?? stored.find(({ status }) => status === 'active') ?? stored[0];
  if (endpoint?.credentialRef === undefined) return undefined;
  const { authType, credentialRef, trusted, address, vetted } = endpoint;
  return { authType, credentialRef, trusted, address, vetted, owner: remote ? undefined : agent.owner };
}
