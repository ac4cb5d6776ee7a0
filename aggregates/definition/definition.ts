import type { JsonObject } from '../json.ts';

/** The tools that a front end offers are named as if they were this service's. */
export const FRONTEND_SERVICE = 'frontend';

export type ToolDefinition = {
  /** `service.tool`. */
  name: string;
  /** `service_tool`: the name that models see. */
  wireName: string;
  description: string;
  inputSchema: JsonObject;
  scopes: string[];
  readOnly: boolean;
  idempotent: boolean;
  /** `conditional` means that a function in today's code decides. */
  approval: 'never' | 'always' | 'conditional';
  approverScope?: string;
  approvalTimeoutMs?: number;
  timeoutMs: number;
  retry: { attempts: number; delayMs: number };
};

export type AgentLoopConfig = {
  /** Null means that a function in today's code writes them, once for each run. */
  instructions: string | null;
  /** `provider/name`; null for the default model, or for a model object in today's code. */
  model: string | null;
  tools: ToolDefinition[];
  outputSchema?: JsonObject;
  maxSteps: number;
  loopLimit: number;
  modelAttempts: number;
  toolResultSeenBytes: number;
  budget?: { tokens: number };
  memory?: { messages: number };
};

export type GraphNode = { key: string; type: 'agent_loop'; config: AgentLoopConfig };

/** An agent is a graph of one node. */
export type Graph = { entry_node: string; nodes: GraphNode[]; edges: { from: string; to: string }[] };

export type BusyPolicy = 'queue' | 'reject' | 'replace';

/** All that a run needs to know of an agent, as JSON. It is stored once, by checksum, and a run stays on its own. */
export type Definition = {
  agentCode: string;
  description: string;
  /** What a caller must hold to start a run. */
  scopes: string[];
  onBusy: BusyPolicy;
  graph: Graph;
};

export function nodeOf(definition: Definition, key: string): GraphNode {
  const node = definition.graph.nodes.find((candidate) => candidate.key === key);
  if (!node) throw new Error(`The definition of ${definition.agentCode} has no node ${key}.`);
  return node;
}

export const mayRunAgain = (tool: Pick<ToolDefinition, 'readOnly' | 'idempotent'>): boolean =>
  tool.readOnly || tool.idempotent;
