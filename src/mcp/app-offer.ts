import type { ToolDefinition } from '../../aggregates/definition/definition.ts';
import { toolsIn } from '../../aggregates/definition/graph.ts';
import { checksum } from '../../aggregates/digest.ts';
import type { JsonObject } from '../../aggregates/json.ts';
import { withDistinctNames } from '../../aggregates/mcp-server/tools.ts';
import { STORED_WORKFLOWS } from '../../aggregates/run/catalog-key.ts';
import { definitionOfCall } from '../../aggregates/run/direct-call.ts';
import { type Offer, type OfferedTool, RESULT_TOOL } from '../../commands/mcp/offer.ts';
import type { AppCatalog } from '../authoring/catalog.ts';
import type { McpOptions } from '../authoring/mcp-options.ts';
import { describeSchema } from '../authoring/schema.ts';
import type { Tool } from '../authoring/tool.ts';

/** A tool also goes by its service's name. */
const namesOf = (name: string): string[] => [name, ...name.split('.', 1)];

function outputSchemaOf(code: Tool | undefined): JsonObject | undefined {
  const output = code?.output && describeSchema(code.output, 'output');
  return output && 'value' in output ? output.value : undefined;
}

/** The services that the app lists, under the gateway's own settings. */
export class AppOffer implements Offer {
  private readonly offered = new WeakMap<ToolDefinition, OfferedTool>();
  private readonly hidden: ReadonlySet<string>;
  private readonly added: ReadonlyMap<string, readonly string[]>;

  constructor(
    private readonly catalog: AppCatalog,
    { hide = [], scopes = {} }: McpOptions = {},
  ) {
    this.hidden = new Set(hide);
    this.added = new Map(Object.entries(scopes));
  }

  tools(): OfferedTool[] {
    const listed = this.catalog.find(STORED_WORKFLOWS);
    if (!listed) return [];
    return [...toolsIn(listed.definition.graph)].map(
      (own) => this.offered.get(own) ?? this.offer(own, listed.tools.get(own.name)),
    );
  }

  hides(name: string): boolean {
    return namesOf(name).some((each) => this.hidden.has(each));
  }

  scopesAddedTo(name: string): string[] {
    return [...new Set(namesOf(name).flatMap((each) => this.added.get(each) ?? []))];
  }

  private offer(own: ToolDefinition, code: Tool | undefined): OfferedTool {
    const [named = own] = withDistinctNames([own], [RESULT_TOOL, ...this.catalog.agents.keys()]);
    const tool = { ...named, scopes: [...new Set([...own.scopes, ...this.scopesAddedTo(own.name)])] };
    const definition = definitionOfCall(tool);
    const output = own.mcp ? this.catalog.listedTool(own.name)?.outputSchema : outputSchemaOf(code);
    // MCP has a place for an object's schema only.
    const outputSchema = output?.type === 'object' ? output : undefined;
    const offered = { tool, outputSchema, entry: { definition, checksum: checksum(definition) } };
    this.offered.set(own, offered);
    return offered;
  }
}
