import { z } from 'zod';
import { isJsonObject, type Json, type JsonObject, nestsDeeperThan } from '../../aggregates/json.ts';
import { schemaProblem } from '../../aggregates/json-schema.ts';
import { MAX_TOOL_NAME_LENGTH, type McpTool } from '../../aggregates/mcp-server/tools.ts';

const MAX_TOOLS = 1000;
const MAX_PAGES = 1000;
const MAX_CHARACTERS = 4 * 1024 * 1024;
const MAX_DEPTH = 64;

/** Looser than the SDK's, which refuses a whole page for one tool. */
export const ToolPage = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

/** `problems` say what was left out. */
export type Listing = { tools: McpTool[]; problems: string[] };

const NAME = new RegExp(`^[^\\p{Cc}\\p{Cs}]{1,${MAX_TOOL_NAME_LENGTH}}$`, 'u');

const asObject = (schema: Json): Json => (schema === true ? {} : schema === false ? { not: {} } : schema);

/** Model providers want `type` and `properties`, and some refuse `$schema`. MCP clients refuse a property that is `true`. */
function forModels({ $schema: _dialect, ...schema }: JsonObject): JsonObject {
  const { properties = {} } = schema;
  const spelt = isJsonObject(properties)
    ? Object.fromEntries(Object.entries(properties).map(([name, each]) => [name, asObject(each)]))
    : properties;
  return { type: 'object', ...schema, properties: spelt };
}

/** The official client refuses a whole list for one schema that it cannot compile, or whose property is `true`. */
const isPortable = (schema: JsonObject): boolean =>
  schemaProblem(schema) === undefined && Object.values(schema.properties ?? {}).every(isJsonObject);

function toolOf(listed: Json): McpTool | string {
  if (!isJsonObject(listed) || typeof listed.name !== 'string' || !NAME.test(listed.name)) {
    return 'A tool with no usable name is left out.';
  }
  const { name, description, inputSchema = {}, outputSchema, execution } = listed;
  const leftOut = (why: string): string => `The tool ${name} is left out: ${why}`;
  if (nestsDeeperThan(listed, MAX_DEPTH)) return leftOut('it nests too deeply.');
  if (isJsonObject(execution) && execution.taskSupport === 'required') return leftOut('it runs only as an MCP task.');
  const input = isJsonObject(inputSchema) ? forModels(inputSchema) : undefined;
  if (input?.type !== 'object') return leftOut('its input is not an object.');
  const problem = schemaProblem(input);
  if (problem !== undefined) return leftOut(`its input schema cannot be used: ${problem}`);
  return {
    name,
    description: typeof description === 'string' ? description : '',
    inputSchema: input,
    ...(isJsonObject(outputSchema) && isPortable(outputSchema) && { outputSchema }),
  };
}

/** Reads every page, and ends whatever the server's cursors do. */
export async function readListing(pageAt: (cursor?: string) => Promise<z.infer<typeof ToolPage>>): Promise<Listing> {
  const tools = new Map<string, McpTool>();
  const problems = new Set<string>();
  const cursors = new Set<string>();
  const listing = (...more: string[]): Listing => ({ tools: [...tools.values()], problems: [...problems, ...more] });
  let [count, characters] = [0, 0];
  let cursor: string | undefined;
  while (cursors.size < MAX_PAGES) {
    const page = await pageAt(cursor);
    for (const listed of page.tools as Json[]) {
      if (isJsonObject(listed) && tools.has(listed.name as string)) continue;
      if (++count > MAX_TOOLS) return listing(`Only the first ${MAX_TOOLS} tools are read.`);
      const tool = toolOf(listed);
      characters += JSON.stringify(tool).length;
      if (characters > MAX_CHARACTERS) return listing('Only the first 4 MiB of tools are read.');
      if (typeof tool === 'string') problems.add(tool);
      else tools.set(tool.name, tool);
    }
    if (!page.nextCursor || cursors.has(page.nextCursor)) return listing();
    cursor = page.nextCursor;
    cursors.add(cursor);
  }
  return listing(`Only the first ${MAX_PAGES} pages of tools are read.`);
}
