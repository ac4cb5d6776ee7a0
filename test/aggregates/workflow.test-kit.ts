import type { Graph, ToolDefinition } from '../../aggregates/definition/definition.ts';
import { DEFAULT_LIMITS } from '../../aggregates/limits.ts';
import { compileWorkflow, type WorkflowEnvironment } from '../../aggregates/workflow/compile.ts';
import { describeWorkflowProblem } from '../../aggregates/workflow/problems.ts';

export const callable = (name: string, more: Partial<ToolDefinition> = {}): ToolDefinition => ({
  name,
  wireName: name.replace('.', '_'),
  description: '',
  inputSchema: { type: 'object' },
  scopes: [],
  readOnly: false,
  idempotent: false,
  approval: 'never',
  timeoutMs: DEFAULT_LIMITS.toolTimeoutMs,
  retry: { attempts: 1, delayMs: 100 },
  ...more,
});

const SHOP = [
  callable('shop.find', { readOnly: true }),
  callable('shop.stock', { idempotent: true, timeoutMs: 500, retry: { attempts: 3, delayMs: 100 } }),
  callable('shop.refund'),
];

export const environmentWith = (flows: Record<string, ToolDefinition> = {}): WorkflowEnvironment => ({
  limits: DEFAULT_LIMITS,
  tool: (service, name) => SHOP.find((tool) => tool.name === `${service}.${name}`),
  service: (name) => (name === 'shop' ? SHOP : undefined),
  flow: (name) => (Object.hasOwn(flows, name) ? flows[name] : undefined),
  names: { services: ['shop'], flows: Object.keys(flows) },
});

type Node = { key: string; type: string; config?: object };

/** The nodes, one after another. */
export const chain = (...nodes: Node[]) => ({
  entry_node: nodes[0]?.key,
  nodes,
  edges: nodes.slice(1).map(({ key }, at) => ({ from: nodes[at]?.key, to: key })),
});

export function problemsIn(source: unknown, environment = environmentWith()): string[] {
  const result = compileWorkflow(source, environment);
  return 'problems' in result ? result.problems.map(describeWorkflowProblem) : [];
}

export function compiled(source: unknown, environment = environmentWith()): Graph {
  const result = compileWorkflow(source, environment);
  if ('problems' in result) throw new Error(result.problems.map(describeWorkflowProblem).join('\n'));
  return result.graph;
}
