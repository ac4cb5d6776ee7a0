import type { ToolDefinition } from '../definition/definition.ts';
import type { Limits } from '../limits.ts';

/** What the names in a workflow stand for. */
export type WorkflowEnvironment = {
  limits: Limits;
  tool(serverCode: string, toolName: string): ToolDefinition | undefined;
  service(name: string): ToolDefinition[] | undefined;
  /** A compiled flow as something to call. It has a `graph`. `problem` says why one that exists cannot be called. */
  flow(name: string): ToolDefinition | { problem: string } | undefined;
  /** Only for suggesting what a misspelt name meant. */
  names?: { services?: readonly string[]; flows?: readonly string[] };
};
