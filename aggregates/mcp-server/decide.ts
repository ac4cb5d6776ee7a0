import { administersAll } from '../agent/access.ts';
import { sameJson } from '../json.ts';
import { maySee, ownerOf, type Principal } from '../principal.ts';
import { ok, quotedName, type Refused, type Result, refused } from '../refusal.ts';
import type { Connection, Details, McpServerEvent } from './events.ts';
import { type McpServer, serverIdOf } from './state.ts';
import type { McpTool } from './tools.ts';

export type Draft = Omit<Connection, 'vetted'> & { details: Details };

export type Sender = { by: Principal; traceId: string };

export type McpServerCommand = Sender &
  (
    | { type: 'RegisterMcpServer'; code: string; requestId: string; draft: Draft }
    | { type: 'ReviseMcpServer'; draft: Draft }
    | { type: 'DeactivateMcpServer' }
    /** `configVersion` is of the connection that was checked, which may have been changed since. */
    | { type: 'RecordMcpHealth'; configVersion: number; found: { tools: McpTool[] } | { error: string } }
  );

export const serverNotFound = (code: string): Refused =>
  refused('MCP_SERVER_NOT_FOUND', `There is no MCP server ${quotedName(code)}. Check its code.`);

export const moves = ({ connection }: McpServer, { endpoint, credentialRef }: Draft): boolean =>
  endpoint !== connection.endpoint || credentialRef !== connection.credentialRef;

/** Credentials are the whole runtime's, so nobody but its admin chooses where one is sent. */
export const connectionOf = (by: Principal, { endpoint, credentialRef }: Draft): Result<Connection> =>
  credentialRef === undefined || administersAll(by)
    ? ok({ endpoint, credentialRef, vetted: administersAll(by) })
    : refused('AUTH_FORBIDDEN', 'Only an admin with no tenant may set credential_ref, or move a server that has one.');

export function decide(server: McpServer, command: McpServerCommand, at: string): Result<McpServerEvent[]> {
  const { by } = command;
  const stamp = { at, by: by.id };
  if (command.type === 'RegisterMcpServer') {
    const { code, requestId, draft } = command;
    if (server.requestId === requestId) return ok([]);
    if (server.status !== 'new') {
      return refused('MCP_SERVER_ALREADY_EXISTS', `You have an MCP server ${code}. Update it instead.`);
    }
    const connection = connectionOf(by, draft);
    if (!connection.ok) return connection;
    const facts = { id: serverIdOf(by, code), requestId, code, owner: ownerOf(by), connection: connection.value };
    return ok([{ type: 'McpServerRegistered', ...stamp, ...facts, content: draft.details }]);
  }
  if (server.status === 'new' || !maySee(by, server.owner)) return serverNotFound(server.code);
  switch (command.type) {
    case 'ReviseMcpServer': {
      const { draft } = command;
      const described: McpServerEvent[] = sameJson(server.details, draft.details)
        ? []
        : [{ type: 'McpServerDescribed', ...stamp, content: draft.details }];
      if (!moves(server, draft)) return ok(described);
      const connection = connectionOf(by, draft);
      if (!connection.ok) return connection;
      return ok([...described, { type: 'McpServerMoved', ...stamp, connection: connection.value }]);
    }
    case 'DeactivateMcpServer':
      return ok(server.status === 'inactive' ? [] : [{ type: 'McpServerDeactivated', ...stamp }]);
    case 'RecordMcpHealth': {
      const { configVersion, found } = command;
      if (configVersion !== server.configVersion) {
        return refused('MCP_SERVER_INVALID_STATE', `${server.code} was changed during its check. Check it again.`);
      }
      if ('error' in found) {
        return ok(
          found.error === server.lastError ? [] : [{ type: 'McpServerFoundUnhealthy', ...stamp, content: found }],
        );
      }
      return ok([
        { type: 'McpServerFoundHealthy', ...stamp, content: sameJson(found.tools, server.tools) ? {} : found },
      ]);
    }
  }
}
