// The parts of the REST responses that the console reads. /openapi.json describes them whole.

export type Spent = {
  input_tokens?: number | null;
  output_tokens?: number | null;
  cost_usd?: number | null;
  known_cost_usd?: number | null;
};

export type Run = Spent & {
  run_id: string;
  agent_code: string;
  thread_id: string | null;
  parent_run_id: string | null;
  source_run_id: string | null;
  source_step: string | null;
  tree_cost_usd: number | null;
  tree_known_cost_usd: number | null;
  user_id: string;
  trigger_type: string;
  status: string;
  created_at: string;
  updated_at: string;
  finished_at: string | null;
  error_message: string | null;
  input: unknown;
  output: unknown;
};

export type Schema = {
  type?: string;
  description?: string;
  enum?: unknown[];
  properties?: Record<string, Schema>;
  required?: string[];
};

export type Interrupt = {
  interrupt_id: string;
  run_id: string;
  agent_code: string;
  user_id: string;
  reason: string;
  tool: string | null;
  message: string | null;
  input: unknown;
  proposed_input: unknown;
  response_schema: Schema | null;
  created_at: string;
};

export type TimelineStep = Spent & {
  step_key: string;
  step_type: string;
  name: string;
  status: string;
  attempts: number;
  inherited?: boolean;
  created_at: string;
  started_at?: string;
  finished_at?: string;
  child_run_id?: string;
};

export type Timeline = { run: Run & { version: number; interrupts: Interrupt[] }; steps: TimelineStep[] };

export type Attempt = Spent & {
  attempt: number;
  status: string;
  provider: string | null;
  model: string | null;
  latency_ms: number | null;
  error_message: string | null;
  input: unknown;
  output: unknown;
};

export type Content = string | { type: string; text?: string }[];

export type ModelRequest = {
  step_key: string;
  verified: boolean | null;
  instructions: string;
  system: string;
  messages: {
    role: string;
    name?: string;
    content?: Content;
    parts?: { type: string; text?: string; name?: string; arguments?: string }[];
  }[];
  tools: { name: string; description: string; input_schema: object }[];
};

export type GraphNode = {
  key: string;
  type: string;
  /** A node within a map or a loop has `statuses` over all iterations, in place of a step of its own. */
  step_key?: string;
  status?: string;
  statuses?: Record<string, number>;
  iterations?: { statuses: Record<string, number>; graph: Graph };
  graph?: Graph;
};

export type Edge = { from: string; to: string; on?: 'error'; conditional: boolean; taken?: boolean | null };

export type Graph = { nodes: GraphNode[]; edges: Edge[] };

export type Period = Spent & {
  from: string;
  runs: number;
  failed: number;
  median_ms: number | null;
  p95_ms: number | null;
  scores: { evaluator_code: string; count: number; mean: number }[];
};

export type Agent = { agent_code: string; description: string };

export const hasEnded = ({ finished_at }: Run): boolean => finished_at !== null;
