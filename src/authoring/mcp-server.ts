import { z } from 'zod';
import type { ToolDefinition } from '../../aggregates/definition/definition.ts';
import { digest } from '../../aggregates/digest.ts';
import type { JsonObject } from '../../aggregates/json.ts';
import type { Limits } from '../../aggregates/limits.ts';
import { ServerCode } from '../../aggregates/mcp-server/code.ts';
import type { McpResult } from '../../aggregates/mcp-server/result.ts';
import { definitionOfMcpTool, type McpTool, marksOf } from '../../aggregates/mcp-server/tools.ts';
import { checkUrl } from '../../gateways/outbound/url.ts';
import { checkOptions, mistake, subjectOf, ToolOptions } from './check-options.ts';
import type { Schema } from './schema.ts';
import type { Service, Tool } from './tool.ts';

type Arguments = Schema<JsonObject> & { _zod: { input: JsonObject } };

/** Any tool of an MCP server, to the type checker. */
export type ServerTool = Tool<Arguments, Schema, McpResult>;

/** The options of `tool()` that are yours to set for a server's tool. */
export type ToolMarks = Omit<ServerTool, 'description' | 'input' | 'output' | 'examples' | 'run'>;

export type ServerOptions = {
  description?: string;
  /** The tools that may be used, with their marks. `'*'` stands for every other. By default all are, with none. */
  tools?: Record<string, ToolMarks>;
};

type ByUrl = {
  url: string;
  /** `sse` is the older transport, and the default for a URL that ends in `/sse`. */
  type?: 'http' | 'sse';
  headers?: Record<string, string>;
  /** The name of an entry of A2A_AUTH_CREDENTIALS_JSON, which is sent as a bearer token. */
  credential?: string;
};

type ByCommand = {
  command: string;
  type?: 'stdio';
  args?: readonly string[];
  /** The server inherits only HOME, LOGNAME, PATH, SHELL, TERM and USER. */
  env?: Record<string, string | undefined>;
  cwd?: string;
};

export type McpServerOptions<Name extends string = string> = { name: Name } & ServerOptions & (ByUrl | ByCommand);

/** A server of the app's code. Two with the same `key` share a connection. */
export type CodeServer = McpServerOptions & { key: string };

/** What a server was last seen to have. Undefined if it has not been reached. */
export type Listed = (server: CodeServer) => readonly McpTool[] | undefined;

export const NOTHING_LISTED: Listed = () => undefined;

const SERVER = Symbol.for('refold.mcpServer');

const { description: _d, input: _i, output: _o, examples: _e, run: _r, ...marks } = ToolOptions.shape;

const Marks = z.strictObject(marks).refine(({ retry, readOnly, idempotent }) => !retry || readOnly || idempotent, {
  path: ['retry'],
  error: 'could repeat a side effect. Mark the tool readOnly or idempotent, or remove it',
});

const shared = {
  name: ServerCode,
  description: z.string().optional(),
  tools: z.record(z.string(), Marks, 'must be an object such as { read_file: { readOnly: true } }').optional(),
};

const UrlOptions = z.strictObject({
  ...shared,
  url: z.string().superRefine((url, context) => {
    const checked = checkUrl(url);
    if (!checked.ok) context.addIssue(String(checked.refusal.fields?.[0]?.reason));
  }),
  type: z.enum(['http', 'sse']).optional(),
  headers: z
    .record(z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/), z.string().regex(/^[\t -~]*$/, 'must be one line of ASCII'))
    .optional(),
  credential: z.string().optional(),
});

const CommandOptions = z.strictObject({
  ...shared,
  command: z.string().min(1),
  type: z.literal('stdio').optional(),
  args: z.array(z.string()).optional(),
  env: z.record(z.string(), z.string().optional()).optional(),
  cwd: z.string().optional(),
});

/** An MCP server as a service: one at a `url`, or one that the runtime starts with a `command` and ends with itself. */
export function mcpServer<const Name extends string>(
  given: McpServerOptions<Name>,
): Service<Name, Record<string, ServerTool>> {
  // The copy is checked, because `process.env` is not a plain object.
  const options =
    given && 'env' in given && typeof given.env === 'object' ? { ...given, env: { ...given.env } } : given;
  const subject = subjectOf('MCP server', options, 'An MCP server');
  if ('url' in { ...options } === 'command' in { ...options }) throw mistake(subject, 'it needs either url or command');
  checkOptions('url' in options ? UrlOptions : CommandOptions, options, subject);
  const { tools: _marks, description, ...connection } = options;
  const server: CodeServer = { ...options, key: digest(connection) };
  return Object.assign({ name: options.name, description, tools: {} }, { [SERVER]: server });
}

export function serverOf(service: Service): CodeServer | undefined {
  return (service as { [SERVER]?: CodeServer } | undefined)?.[SERVER];
}

export const serversAmong = (services: readonly Service[]): Map<string, CodeServer> =>
  new Map(services.flatMap((service) => serverOf(service) ?? []).map((server) => [server.name, server]));

function allowed(server: CodeServer, tool: McpTool, limits: Limits): ToolDefinition | undefined {
  const own = marksOf(server.tools, tool.name);
  return own && definitionOfMcpTool({ code: server.name }, tool, own, limits);
}

export const toolsOfServer = (server: CodeServer, listed: Listed, limits: Limits): ToolDefinition[] =>
  listed(server)?.flatMap((tool) => allowed(server, tool, limits) ?? []) ?? [];

/** For a node that names a tool which its server has not listed. That may fail the call, but never the app's start. */
export const unlistedTool = (
  server: CodeServer | undefined,
  name: string,
  limits: Limits,
): ToolDefinition | undefined =>
  server && allowed(server, { name, description: '', inputSchema: { type: 'object' } }, limits);
