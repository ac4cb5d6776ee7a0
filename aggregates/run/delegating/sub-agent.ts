import type { AgentLoopConfig, GraphNode, ToolDefinition } from '../../definition/definition.ts';

// A throwaway sub-agent is a loop within its `delegate` call. It has no run, thread or delegation of its own.

const INSTRUCTIONS = 'You do one task for another agent, with the tools that you have. Answer with the result alone.';

const serviceOf = ({ name, builtIn, graph }: ToolDefinition): string | undefined =>
  builtIn || graph ? undefined : name.slice(0, name.indexOf('.'));

export const servicesOf = ({ tools }: Pick<AgentLoopConfig, 'tools'>): string[] => [
  ...new Set(tools.flatMap((tool) => serviceOf(tool) ?? [])),
];

/** It has its parent's model and limits, and its tools: all but `plan` and `delegate`, or those of one service. */
export function subAgentNode({ key, config: parent }: GraphNode<'agent_loop'>, service?: string): GraphNode<'llm'> {
  const { outputSchema: _output, memory: _memory, planReminders: _plan, delegation: _delegation, ...shared } = parent;
  const tools = parent.tools.filter((tool) =>
    service === undefined ? tool.name !== 'plan' && tool.name !== 'delegate' : serviceOf(tool) === service,
  );
  return { key, type: 'llm', config: { ...shared, instructions: INSTRUCTIONS, tools } };
}
