import { type Agent, isActive } from '../../aggregates/agent/state.ts';
import { toolsIn } from '../../aggregates/definition/graph.ts';
import type { JsonObject } from '../../aggregates/json.ts';
import { isCallable, type McpServer } from '../../aggregates/mcp-server/state.ts';
import type { Result } from '../../aggregates/refusal.ts';
import { servicesNamedIn } from '../../aggregates/workflow/services-named.ts';
import type { Context } from '../context.ts';
import type { CatalogEntry } from '../ports.ts';
import { serversOf } from './find.ts';

// How stored workflows and registered servers bear on each other.

const usersOf = (serverId: string): string => `mcp-server:${serverId}`;

const serverIdsOf = ({ definition }: CatalogEntry): string[] => [
  ...new Set([...toolsIn(definition.graph)].flatMap(({ mcp }) => mcp?.serverId ?? [])),
];

/** With today's services, and the servers of the agent's owner, whoever asks. */
export async function compileStored(context: Context, agent: Agent, source: JsonObject): Promise<Result<CatalogEntry>> {
  const servers = await serversOf(context, agent.owner, servicesNamedIn(source));
  const compiled = context.catalog.compile(agent.agentCode, source, servers.filter(isCallable));
  if (compiled.ok) return compiled;
  const hints = servers
    .filter((server) => !isCallable(server))
    .map(({ code }) => `The MCP server ${code} offers no tools until it passes a health check.`);
  return { ok: false, refusal: { ...compiled.refusal, message: [compiled.refusal.message, ...hints].join('\n') } };
}

/** For the publish gate. */
export async function unhealthyServers({ mcpServers }: Context, workflow: CatalogEntry): Promise<string[]> {
  const servers = await Promise.all(serverIdsOf(workflow).map((id) => mcpServers.load(id)));
  return servers
    .filter(({ status }) => status !== 'active')
    .map(({ code }) => `its MCP server ${code} failed its last health check`);
}

/** Comes before the workflow's activation, so that no user of a server is ever missed. */
export async function noteUse({ listings }: Context, workflow: CatalogEntry, traceId: string): Promise<void> {
  const { agentCode } = workflow.definition;
  await Promise.all(serverIdsOf(workflow).map((id) => listings.send(usersOf(id), { agentCode, traceId })));
}

/** An active agent with an active workflow that names the server, if there is one. */
export async function userOf({ listings, agents }: Context, server: McpServer): Promise<string | undefined> {
  for (const agentCode of await listings.load(usersOf(server.id))) {
    const { status, workflows } = await agents.load(agentCode);
    const uses = workflows.some((each) => isActive(each) && servicesNamedIn(each.source).includes(server.code));
    if (status === 'active' && uses) return agentCode;
  }
  return undefined;
}
