import { toolsIn } from '../../aggregates/definition/graph.ts';
import type { CatalogEntry } from '../../commands/ports.ts';
import type { Agent } from './agent.ts';
import { mistake } from './check-options.ts';
import type { CodeServer } from './mcp-server.ts';
import type { Schema } from './schema.ts';
import type { Tool } from './tool.ts';

/** An agent or a flow as the JSON that runs are pinned to, and the code that its names stand for. */
export type CompiledAgent = CatalogEntry & {
  code: Agent & { on?: unknown };
  tools: ReadonlyMap<string, Tool>;
  /** Its MCP servers, by name. Their tools are not among `tools`. */
  servers: ReadonlyMap<string, CodeServer>;
  /** The input schemas of the flows that it calls, by their names as tools. */
  flowInputs: ReadonlyMap<string, Schema>;
  /** What its llm nodes have that is not JSON, by their `codeName`. */
  nodes: ReadonlyMap<string, Pick<Agent, 'model' | 'output'>>;
};

/** A run looks up all of its code under its own agent, so a caller carries that of the flows that it calls. */
export function withCodeOf(callees: Iterable<CompiledAgent>, caller: CompiledAgent, subject: string): CompiledAgent {
  const flows = [...callees];
  const tools = new Map(caller.tools);
  for (const flow of flows) {
    for (const { name } of toolsIn(flow.definition.graph)) {
      const code = flow.tools.get(name);
      if (code && (tools.get(name) ?? code) !== code) {
        throw mistake(subject, `the flow ${flow.code.name} has another tool that is named ${name}. Rename one`);
      }
      if (code) tools.set(name, code);
    }
  }
  const all = [...flows, caller];
  const servers = new Map<string, CodeServer>();
  for (const [name, server] of all.flatMap((each) => [...each.servers])) {
    if ((servers.get(name) ?? server) !== server) {
      throw mistake(subject, `a flow that it calls has another MCP server that is named ${name}. Rename one`);
    }
    servers.set(name, server);
  }
  return {
    ...caller,
    servers,
    // A run on an earlier version may still call a tool that no node names today.
    tools: new Map([...flows.flatMap((flow) => [...flow.tools]), ...tools]),
    flowInputs: new Map(all.flatMap(({ flowInputs }) => [...flowInputs])),
    nodes: new Map(all.flatMap(({ nodes }) => [...nodes])),
  };
}
