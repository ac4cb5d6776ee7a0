import type { ToolDefinition } from '../definition/definition.ts';
import { digest } from '../digest.ts';
import type { Limits } from '../limits.ts';
import { type Owner, ownerOf } from '../principal.ts';
import { unknownEvent } from '../stored-event.ts';
import type { Connection, Details, McpServerEvent } from './events.ts';
import { definitionOfMcpTool, type McpTool, marksOf } from './tools.ts';

/** A server that was registered over REST. */
export type McpServer = Readonly<{
  status: 'new' | 'inactive' | 'active' | 'unhealthy';
  id: string;
  /** Tells a repeat of the registration from another one. */
  requestId: string;
  code: string;
  owner: Owner;
  details: Details;
  connection: Connection;
  /** Rises when the connection changes, and on deactivation. */
  configVersion: number;
  /** What the last good health check of this connection found. */
  tools: readonly McpTool[];
  toolsListedAt?: string;
  lastHealthyAt?: string;
  lastError?: string;
  createdAt: string;
  updatedAt: string;
}>;

/** Each owner has codes of their own. */
export const serverIdOf = (owner: Owner, code: string): string => digest([ownerOf(owner), code]);

export const initial: McpServer = {
  status: 'new',
  id: '',
  requestId: '',
  code: '',
  owner: { id: '' },
  details: { name: '', description: '' },
  connection: { endpoint: '', vetted: false },
  configVersion: 0,
  tools: [],
  createdAt: '',
  updatedAt: '',
};

/** A failed health check does not take it out of use: a server that is down fails only its own calls. */
export const isCallable = ({ status, tools }: McpServer): boolean => status !== 'inactive' && tools.length > 0;

export const offeredBy = (server: McpServer, limits: Limits): ToolDefinition[] =>
  server.tools.flatMap((tool) => {
    const marks = marksOf(server.details.marks, tool.name);
    return marks ? definitionOfMcpTool(server, tool, marks, limits) : [];
  });

export function evolve(before: McpServer, event: McpServerEvent): McpServer {
  const { at } = event;
  const server = { ...before, updatedAt: at };
  const switchedOff = {
    ...server,
    status: 'inactive',
    configVersion: server.configVersion + 1,
    tools: [],
    lastError: undefined,
  } as const;
  switch (event.type) {
    case 'McpServerRegistered': {
      const { id, requestId, code, owner, connection, content } = event;
      return { ...switchedOff, id, requestId, code, owner, connection, details: content, createdAt: at };
    }
    case 'McpServerDescribed':
      return { ...server, details: event.content };
    case 'McpServerMoved':
      return { ...switchedOff, connection: event.connection, lastHealthyAt: undefined };
    case 'McpServerDeactivated':
      return switchedOff;
    case 'McpServerFoundHealthy': {
      const { tools } = event.content;
      const listed = tools && { tools, toolsListedAt: at };
      return { ...server, ...listed, status: 'active', lastHealthyAt: at, lastError: undefined };
    }
    case 'McpServerFoundUnhealthy':
      return { ...server, status: 'unhealthy', lastError: event.content.error };
    default:
      return unknownEvent(event);
  }
}
