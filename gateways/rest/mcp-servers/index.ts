import { z } from 'zod';
import type { Sender } from '../../../aggregates/mcp-server/decide.ts';
import type { McpServer } from '../../../aggregates/mcp-server/state.ts';
import type { Principal } from '../../../aggregates/principal.ts';
import { invalid, ok, type Result } from '../../../aggregates/refusal.ts';
import type { Context } from '../../../commands/context.ts';
import { findServer, serversFor } from '../../../commands/mcp-servers/find.ts';
import { checkServer, deactivateServer, registerServer, reviseServer } from '../../../commands/mcp-servers/manage.ts';
import type { Route } from '../../http/route.ts';
import { jsonRoute, type Reply } from '../json-route.ts';
import { StreamPaging, streamPage } from '../paging.ts';
import { draftOf, NewServerBody, OwnerQuery, ServerBody, ServerParams } from './requests.ts';
import { Server, serverView, Tool, toolViews } from './responses.ts';

type Request = {
  caller: Principal;
  traceId: string;
  params: z.infer<typeof ServerParams>;
  query: z.infer<typeof OwnerQuery>;
};

const find = (context: Context, { caller, params, query }: Request): Promise<Result<McpServer>> =>
  findServer(context, caller, { code: params.code, ownerId: query.owner_user_id, tenant: query.tenant });

const reply = (server: Result<McpServer>): Result<Reply> =>
  server.ok ? ok({ data: serverView(server.value) }) : server;

async function change(
  context: Context,
  request: Request,
  command: (sender: Sender, server: McpServer) => Promise<Result<McpServer>>,
): Promise<Result<Reply>> {
  const server = await find(context, request);
  return server.ok ? reply(await command({ by: request.caller, traceId: request.traceId }, server.value)) : server;
}

async function* viewsOf(servers: AsyncIterable<McpServer>): AsyncGenerator<object> {
  for await (const server of servers) yield serverView(server);
}

const ofOne = { permission: 'mcp:update', response: Server, params: ServerParams, query: OwnerQuery } as const;

export const MCP_SERVER_ROUTES: Route[] = [
  jsonRoute({
    method: 'post',
    path: '/api/mcp/servers',
    summary: 'Register an MCP server. It is inactive until it passes a health check.',
    permission: 'mcp:create',
    response: Server,
    status: 201,
    body: NewServerBody,
    async handle({ caller, traceId, body }, { context, registeredServers }) {
      const sender = { by: caller, traceId };
      return reply(await registerServer(context, registeredServers, sender, body.server_code, draftOf(body)));
    },
  }),
  jsonRoute({
    method: 'get',
    path: '/api/mcp/servers',
    summary: 'List the MCP servers that the caller manages, oldest first.',
    permission: 'mcp:read',
    response: z.array(Server),
    query: StreamPaging,
    handle: ({ caller, query }, { context }) => streamPage(viewsOf(serversFor(context, caller, query.cursor)), query),
  }),
  jsonRoute({
    ...ofOne,
    method: 'get',
    path: '/api/mcp/servers/:code',
    summary: 'Read an MCP server.',
    permission: 'mcp:read',
    handle: async (request, { context }) => reply(await find(context, request)),
  }),
  jsonRoute({
    method: 'get',
    path: '/api/mcp/servers/:code/tools',
    summary: "List the tools that a server's last good health check found.",
    permission: 'mcp:read',
    response: z.array(Tool),
    params: ServerParams,
    query: StreamPaging.extend(OwnerQuery.shape),
    async handle(request, { context }) {
      const server = await find(context, request);
      return server.ok ? streamPage(toolViews(server.value).slice(request.query.cursor), request.query) : server;
    },
  }),
  jsonRoute({
    ...ofOne,
    method: 'put',
    path: '/api/mcp/servers/:code',
    summary: 'Replace an MCP server. A new endpoint or credential makes it inactive.',
    body: ServerBody,
    async handle(request, { context, registeredServers }) {
      const { body, params } = request;
      if ((body.server_code ?? params.code) !== params.code) {
        return invalid({ field: 'server_code', reason: 'cannot be changed' });
      }
      return change(context, request, (...given) => reviseServer(context, registeredServers, ...given, draftOf(body)));
    },
  }),
  jsonRoute({
    ...ofOne,
    method: 'post',
    path: '/api/mcp/servers/:code/health-check',
    summary: "Read a server's tools, which makes it active or unhealthy.",
    alsoFails: [502],
    handle: (request, { context, registeredServers }) =>
      change(context, request, (...given) => checkServer(context, registeredServers, ...given)),
  }),
  jsonRoute({
    ...ofOne,
    method: 'post',
    path: '/api/mcp/servers/:code/deactivate',
    summary: 'Send no more calls to an MCP server.',
    handle: (request, { context }) => change(context, request, (...given) => deactivateServer(context, ...given)),
  }),
];
