import type { Json, JsonObject } from '../json.ts';

/** The tools that a front end offers are named as if they were this service's. */
export const FRONTEND_SERVICE = 'frontend';

/** `attempts` counts the first. The delay doubles after each. */
export type RetryPolicy = { attempts: number; delayMs: number };

export type BuiltInName = 'plan' | 'request_input' | 'delegate';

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
  retry: RetryPolicy;
  /** Of a flow that is called like a tool: what runs, as steps within the call. */
  graph?: Graph;
  /** The Run carries it out itself. Both of its names are a `BuiltInName`. */
  builtIn?: true;
  /** Of an MCP server's tool. A server that was registered over REST has an id. */
  mcp?: { serverId?: string };
};

/** What a model is shown of the turns before the current one. `messages` and `tokens` bound the window. */
export type MemoryPolicy = {
  messages?: number;
  tokens?: number;
  summarize?: { instructions: string };
  recall?: number;
  /** A function in today's code chooses. The window is for when that code no longer has one. */
  isCustom?: true;
};

export const MAX_FALLBACK_MODELS = 8;

export type AgentLoopConfig = {
  /** Null means that a function in today's code writes them, once for each run. */
  instructions: string | null;
  /** `provider/name`, or several to fall back through; null for the default model, or for objects in today's code. */
  model: string | readonly string[] | null;
  tools: ToolDefinition[];
  outputSchema?: JsonObject;
  maxSteps: number;
  loopLimit: number;
  modelAttempts: number;
  modelRetryDelayMs?: number;
  /** How long a turn waits while no model is available. Without it, such attempts count as any other. */
  modelOutageMs?: number;
  /** Names the model object and the output schema that today's code has for a node. An agent's are its own. */
  codeName?: string;
  toolResultSeenBytes: number;
  budget?: { tokens?: number; usd?: number };
  memory?: MemoryPolicy;
  /** Of an agent that plans: how often an answer is sent back while steps are open. */
  planReminders?: number;
  /** Of an agent that has `delegate`. An agent with no description is looked up in the registry as each run begins. */
  delegation?: Pick<AgentCall, 'requestTimeoutMs' | 'deadlineMs'> & {
    agents: { name: string; description?: string }[];
  };
};

/** `input` is a template for the arguments. Without it they are the node's own input. */
export type CallConfig = {
  tool: ToolDefinition;
  input?: Json;
  /** The output is the result itself, and not the wire contract's envelope around it. */
  plain: boolean;
  /** Further attempts, with a durable wait before each. */
  retry?: RetryPolicy & { afterTimeout: boolean };
};

/** What a person is asked, beside the message. */
export type Question = { name: string; reason: string; responseSchema?: JsonObject; metadata?: JsonObject };

export type MapConfig = {
  items: string;
  concurrency: number;
  collectsFailures: boolean;
  maxItems: number;
  graph: Graph;
};

export type LoopConfig = { until: string; maxIterations: number; failsWhenExhausted: boolean; graph: Graph };

/** Whom a step asks. Without a `target`, it is the first agent that has the capability. */
export type AgentCall = { target?: string; capability?: string; requestTimeoutMs: number; deadlineMs: number };

/** `input` is a template for what is sent. Without it that is the node's own input. */
export type AgentConfig = AgentCall & { input?: Json };

export type GroupConfig = {
  strategy: 'all' | 'any' | 'quorum';
  requiredSuccesses: number;
  /** What becomes of the members that are unfinished when the group is decided. */
  onSettle: 'cancel' | 'finish';
  members: (AgentCall & { key: string })[];
  input?: Json;
};

type NoConfig = { none?: never };

type Configs = {
  agent_loop: AgentLoopConfig;
  llm: AgentLoopConfig & { prompt?: string };
  /** `plain` makes its output its input. With `turnsAway` it is the refused call that its input describes. */
  noop: { plain?: boolean; turnsAway?: true };
  planner: NoConfig;
  tool: CallConfig;
  flow: CallConfig;
  interrupt: Question & { message?: string; approverScope?: string };
  /** `until` is a template for a time. */
  sleep: { durationMs: number } | { until: string };
  map: MapConfig;
  loop: LoopConfig;
  agent: AgentConfig;
  agent_tool: AgentConfig & { toolName: string };
  agent_group: GroupConfig;
};

/** Written out, because users see it as a step's kind and must not be bound to `Configs` by that. */
export type NodeType =
  | 'agent_loop'
  | 'llm'
  | 'noop'
  | 'planner'
  | 'tool'
  | 'flow'
  | 'interrupt'
  | 'sleep'
  | 'map'
  | 'loop'
  | 'agent'
  | 'agent_tool'
  | 'agent_group';

export type GraphNode<Type extends NodeType = NodeType> = {
  [Each in Type]: {
    key: string;
    type: Each;
    config: Configs[Each];
    /** Makes the node's input `{ run_input, step_outputs }`, with these nodes' outputs. */
    inputFrom?: string[];
    /** A deadline for the whole node. A tool's is in its own definition. */
    timeoutMs?: number;
  };
}[Type];

/** An `error` edge is taken when its source fails, and any other when it succeeds. `when` is CEL. */
export type Edge = { from: string; to: string; when?: string; on?: 'error' };

/** An agent is a graph of one node. `output` is a template; without it the graph gives what its last nodes gave. */
export type Graph = { entry_node: string; nodes: GraphNode[]; edges: Edge[]; output?: Json };

export type BusyPolicy = 'queue' | 'reject' | 'replace';

/** All that a run needs to know of an agent, as JSON. It is stored once, by checksum, and a run stays on its own. */
export type Definition = {
  agentCode: string;
  description: string;
  /** What a caller must hold to start a run. */
  scopes: string[];
  onBusy: BusyPolicy;
  /** Of a flow: what its input must fit, if anything. */
  inputSchema?: JsonObject;
  /** The most steps in one run. */
  stepLimit?: number;
  /** The most characters that those steps may record. */
  sizeLimit?: number;
  graph: Graph;
};

const MOST_TIMEOUTS_OF_A_TRY = 10;

/** An MCP tool's progress starts its timeout anew, up to this ceiling. */
export const longestTryMs = ({ mcp, timeoutMs }: ToolDefinition): number =>
  mcp ? timeoutMs * MOST_TIMEOUTS_OF_A_TRY : timeoutMs;

export const mayRunAgain = (tool: Pick<ToolDefinition, 'readOnly' | 'idempotent'>): boolean =>
  tool.readOnly || tool.idempotent;
