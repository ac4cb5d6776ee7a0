import type { Json, JsonObject } from '../json.ts';

// A flow as people write it, in JSON or YAML. docs/flow-definitions.md is its reference.

type Retried = { retry?: { attempts: number; delay_ms?: number } };
type Timed = { timeout_ms?: number };
type Delegated = Timed & { deadline_ms?: number };
type AgentCall = Delegated & { target_agent?: string; capability?: string; routing_policy?: 'registry'; input?: Json };

type Configs = {
  noop: { plain?: boolean };
  planner: Record<never, never>;
  llm: Retried &
    Timed & {
      prompt?: string;
      instructions?: string;
      services?: string[];
      model?: string;
      output_schema?: JsonObject;
      max_steps?: number;
      /** Set by the typed builder: the name of the model object and output schema in its code. */
      code_name?: string;
    };
  tool: Retried & Timed & { server_code: string; tool_name: string; input?: Json; plain?: boolean };
  interrupt: Timed & {
    interrupt_id: string;
    reason: string;
    message?: string;
    response_schema?: JsonObject;
    metadata?: JsonObject;
    approver_scope?: string;
  };
  sleep: { duration_ms: number } | { until: string };
  map: Timed & { items: string; graph: Workflow; concurrency?: number; on_error?: 'fail' | 'collect' };
  loop: Timed & { graph: Workflow; until: string; max_iterations?: number; on_exhausted?: 'fail' | 'continue' };
  flow: Timed & { flow: string; input?: Json };
  agent: AgentCall;
  agent_tool: AgentCall & { tool_name?: string };
  agent_group: Delegated & {
    members: (Delegated & { key: string; target_agent: string; capability?: string })[];
    strategy: 'all' | 'any' | 'quorum';
    required_successes?: number;
    on_settle?: 'cancel' | 'finish';
    input?: Json;
  };
};

export type WorkflowNodeType = keyof Configs;

export type WorkflowNode<Type extends WorkflowNodeType = WorkflowNodeType> = {
  [Each in Type]: { key: string; type: Each; config?: (Configs[Each] & { input_from?: string[] }) | null };
}[Type];

export type WorkflowEdge = { from: string; to: string; when?: string; on?: 'error' };

export type Workflow = { entry_node: string; nodes: WorkflowNode[]; edges?: WorkflowEdge[] | null; output?: Json };
