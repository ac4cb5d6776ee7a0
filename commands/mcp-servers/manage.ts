import {
  connectionOf,
  type Draft,
  type McpServerCommand,
  moves,
  type Sender,
} from '../../aggregates/mcp-server/decide.ts';
import { DIRECTORY } from '../../aggregates/mcp-server/directory.ts';
import type { Connection } from '../../aggregates/mcp-server/events.ts';
import { type McpServer, serverIdOf } from '../../aggregates/mcp-server/state.ts';
import type { McpTool } from '../../aggregates/mcp-server/tools.ts';
import { ownerOf } from '../../aggregates/principal.ts';
import { ok, type Result, refused } from '../../aggregates/refusal.ts';
import type { Context } from '../context.ts';
import { userOf } from './workflows.ts';

/** What these commands ask of the world beyond the log. */
export interface ServerProbe {
  /** Whether the endpoint may be called, and the credential exists. */
  check(connection: Connection): Result<unknown>;
  /** Whatever the server or the network does is a refusal. */
  listTools(server: McpServer): Promise<Result<McpTool[]>>;
}

async function send({ mcpServers }: Context, id: string, command: McpServerCommand): Promise<Result<McpServer>> {
  const sent = await mcpServers.send(id, command);
  return sent.ok ? ok(sent.value.state) : sent;
}

function checkMove(probe: ServerProbe, { by }: Sender, draft: Draft): Result<unknown> {
  const connection = connectionOf(by, draft);
  return connection.ok ? probe.check(connection.value) : connection;
}

async function checkUnused(context: Context, server: McpServer): Promise<Result<unknown>> {
  const agentCode = await userOf(context, server);
  if (agentCode === undefined) return ok(undefined);
  const message = `An active workflow of the agent ${agentCode} uses ${server.code}. Deactivate one of the two first.`;
  return refused('MCP_SERVER_INVALID_STATE', message);
}

export async function registerServer(
  context: Context,
  probe: ServerProbe,
  sender: Sender,
  code: string,
  draft: Draft,
): Promise<Result<McpServer>> {
  if (context.catalog.listsService(code)) {
    return refused('MCP_SERVER_ALREADY_EXISTS', `The app has a service named ${code}. Choose another code.`);
  }
  const allowed = checkMove(probe, sender, draft);
  if (!allowed.ok) return allowed;
  const owner = ownerOf(sender.by);
  const listed = await context.mcpDirectory.send(DIRECTORY, { code, owner, traceId: sender.traceId });
  if (!listed.ok) return listed;
  const requestId = context.ids.uuid();
  return send(context, serverIdOf(owner, code), { ...sender, type: 'RegisterMcpServer', code, requestId, draft });
}

export async function reviseServer(
  context: Context,
  probe: ServerProbe,
  sender: Sender,
  server: McpServer,
  draft: Draft,
): Promise<Result<McpServer>> {
  if (moves(server, draft)) {
    const allowed = checkMove(probe, sender, draft);
    const free = allowed.ok ? await checkUnused(context, server) : allowed;
    if (!free.ok) return free;
  }
  return send(context, server.id, { ...sender, type: 'ReviseMcpServer', draft });
}

export async function deactivateServer(
  context: Context,
  sender: Sender,
  server: McpServer,
): Promise<Result<McpServer>> {
  const free = await checkUnused(context, server);
  return free.ok ? send(context, server.id, { ...sender, type: 'DeactivateMcpServer' }) : free;
}

/** A failure is recorded too, and then given as the refusal. */
export async function checkServer(
  context: Context,
  probe: ServerProbe,
  sender: Sender,
  server: McpServer,
): Promise<Result<McpServer>> {
  const listed = await probe.listTools(server);
  const isEmpty = listed.ok && listed.value.length === 0;
  const outcome = isEmpty ? refused('MCP_SERVER_UNHEALTHY', `MCP server ${server.code} lists no usable tool.`) : listed;
  const found = outcome.ok ? { tools: outcome.value } : { error: outcome.refusal.message };
  const { id, configVersion } = server;
  const recorded = await send(context, id, { ...sender, type: 'RecordMcpHealth', configVersion, found });
  return recorded.ok && !outcome.ok ? outcome : recorded;
}
