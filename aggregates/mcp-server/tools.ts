import type { ToolDefinition } from '../definition/definition.ts';
import { guardsOf, type Marks } from '../definition/marks.ts';
import { digest } from '../digest.ts';
import { WIRE_NAME } from '../identifiers.ts';
import type { JsonObject } from '../json.ts';
import type { Limits } from '../limits.ts';

/** A tool as its server lists it. The server's hints about safety are left out, because nothing may rest on them. */
export type McpTool = { name: string; description: string; inputSchema: JsonObject; outputSchema?: JsonObject };

export const EVERY_OTHER_TOOL = '*';
export const MAX_TOOL_NAME_LENGTH = 255;

const KEPT_OF_A_NAME = 55;
const SUFFIX_LENGTH = 8;

/** The marks are also the allow-list, so that a misspelt name hides a tool and does not leave it unguarded. */
export function marksOf<Given extends Marks>(
  tools: Readonly<Record<string, Given>> | undefined,
  name: string,
): Partial<Given> | undefined {
  return tools ? tools[Object.hasOwn(tools, name) ? name : EVERY_OTHER_TOOL] : {};
}

/** `files.read.all` is the tool `read.all` of `files`. */
export function partsOf(name: string): [service: string, tool: string] {
  const dot = name.indexOf('.');
  return [name.slice(0, dot), name.slice(dot + 1)];
}

const uniqueWireName = (name: string): string =>
  `${name.replace(/[^\w-]/g, '_').slice(0, KEPT_OF_A_NAME)}_${digest(name).slice(0, SUFFIX_LENGTH)}`;

/** `serverId` is of a server that was registered over REST. */
export function definitionOfMcpTool(
  server: { code: string; id?: string },
  { name, description, inputSchema }: McpTool,
  marks: Marks,
  limits: Limits,
): ToolDefinition {
  const fullName = `${server.code}.${name}`;
  const plainName = `${server.code}_${name}`;
  return {
    name: fullName,
    wireName: WIRE_NAME.test(plainName) ? plainName : uniqueWireName(fullName),
    description,
    inputSchema,
    ...guardsOf(marks, limits),
    mcp: server.id === undefined ? {} : { serverId: server.id },
  };
}

/** The user cannot rename a server's tool, so it gives way to any other that a model would know by the same name. */
export function withDistinctNames(tools: readonly ToolDefinition[], taken: readonly string[] = []): ToolDefinition[] {
  const uses = new Map(taken.map((name) => [name, 1]));
  for (const { wireName } of tools) uses.set(wireName, (uses.get(wireName) ?? 0) + 1);
  return tools.map((tool) =>
    tool.mcp && uses.get(tool.wireName) !== 1 ? { ...tool, wireName: uniqueWireName(tool.name) } : tool,
  );
}
