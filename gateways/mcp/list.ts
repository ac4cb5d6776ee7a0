import { ErrorCode, type ListToolsResult, McpError, type Tool } from '@modelcontextprotocol/sdk/types.js';
import { missingScopes, type Principal } from '../../aggregates/principal.ts';
import { findAgent } from '../../commands/agents/find.ts';
import { type OfferedTool, RESULT_TOOL } from '../../commands/mcp/offer.ts';
import { agentAsTool } from './agent-tool.ts';
import type { McpDependencies } from './dependencies.ts';

const STORED_PER_PAGE = 100;

const FETCH_RESULT: Tool = {
  name: RESULT_TOOL,
  description: 'Get the result of an earlier call that was pending, such as one that waited for approval.',
  inputSchema: {
    type: 'object',
    properties: { run_id: { type: 'string', description: 'As the pending answer gave it.' } },
    required: ['run_id'],
  },
  annotations: { readOnlyHint: true, idempotentHint: true, destructiveHint: false },
};

const serviceTool = ({ tool, outputSchema }: OfferedTool): Tool => ({
  name: tool.wireName,
  description: tool.description,
  inputSchema: tool.inputSchema as Tool['inputSchema'],
  outputSchema: outputSchema as Tool['outputSchema'],
  // An `idempotent` tool may be repeated with the same key, but a client's second call has a new one.
  annotations: { readOnlyHint: tool.readOnly, destructiveHint: !tool.readOnly, idempotentHint: tool.readOnly },
});

/** The first page has all that is in the app's code. Only stored agents can need another. */
export async function listTools(
  { context, tables, offer }: McpDependencies,
  who: Principal,
  cursor?: string,
): Promise<ListToolsResult> {
  const mayUse = (name: string, scopes: string[]): boolean =>
    !offer.hides(name) && missingScopes(who, [...scopes, ...offer.scopesAddedTo(name)]).length === 0;
  const offered = offer.tools();
  const agents = context.catalog.published().map(({ definition }) => definition);
  const taken = new Set([RESULT_TOOL, ...offered.map(({ tool }) => tool.wireName)]);
  const ofApp = [
    ...offered.filter(({ tool }) => mayUse(tool.name, tool.scopes)).map(serviceTool),
    ...agents
      .filter(({ agentCode, scopes }) => mayUse(agentCode, scopes) && !taken.has(agentCode))
      .map((definition) => agentAsTool(definition.agentCode, definition.description, definition)),
    FETCH_RESULT,
  ];
  const tools = cursor === undefined ? ofApp : [];

  const hidden = [...agents.map(({ agentCode }) => agentCode), ...context.catalog.remotes.keys()];
  const stored = await tables.listAgents(who, { published: true, hidden }, { limit: STORED_PER_PAGE, cursor });
  // The app's own tools need no table.
  if (!stored.ok && cursor === undefined) return { tools };
  if (!stored.ok) throw new McpError(ErrorCode.InvalidParams, stored.refusal.message);
  for (const { agent_code: name, description } of stored.value.rows) {
    const agent = await findAgent(context, who, name);
    if (agent.ok && !taken.has(name) && mayUse(name, []))
      tools.push(agentAsTool(name, description ?? '', agent.value.definition));
  }
  return { tools, nextCursor: stored.value.nextCursor ?? undefined };
}
