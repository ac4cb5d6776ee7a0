import type { ToolDefinition } from '../../aggregates/definition/definition.ts';
import type { JsonObject } from '../../aggregates/json.ts';
import type { CatalogEntry } from '../ports.ts';

/** The tool with which a client comes back for a call that had to wait. */
export const RESULT_TOOL = 'refold_result';

/** `tool` has the gateway's scopes beside its own, and `entry` is the run that a call of it is. */
export type OfferedTool = { tool: ToolDefinition; outputSchema?: JsonObject; entry: CatalogEntry };

/** What the app offers to MCP clients. A name is a tool's dotted one, or an agent's. */
export interface Offer {
  /** As they are at this moment, with the hidden ones. */
  tools(): OfferedTool[];
  hides(name: string): boolean;
  scopesAddedTo(name: string): string[];
}
