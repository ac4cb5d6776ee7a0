import type { Definition, Graph, GraphNode, ToolDefinition } from '../definition/definition.ts';
import { placeOf } from '../definition/graph.ts';
import { subAgentNode } from './delegating/sub-agent.ts';
import { keyOf, parentOf, ROOT, type Run, type Step, stepAt } from './state.ts';

// What the definition says of a step, found by the step's path.

/** The graph whose nodes are the children of this path, if they are nodes. */
export function graphAt(run: Run, definition: Definition, path: string): Graph | undefined {
  if (path === ROOT) return definition.graph;
  const step = stepAt(run, path);
  if (step.kind === 'flow') return toolOf(run, definition, step)?.graph;
  const config = step.kind === 'iteration' ? nodeAt(run, definition, parentOf(path))?.config : undefined;
  return config && 'graph' in config ? config.graph : undefined;
}

export function nodeAt(run: Run, definition: Definition, path: string): GraphNode | undefined {
  const graph = graphAt(run, definition, parentOf(path));
  if (graph) return placeOf(graph, keyOf(path)).node;
  const subAgent = run.steps.get(path)?.loop?.subAgent;
  const parent = subAgent && nodeAt(run, definition, parentOf(path));
  return parent?.type === 'agent_loop' ? subAgentNode(parent, subAgent?.service) : undefined;
}

export function toolOf(run: Run, definition: Definition, { path, name, call }: Step): ToolDefinition | undefined {
  if (!call?.runner || call.runner === 'frontend') return undefined;
  const config = nodeAt(run, definition, call.id === undefined ? path : parentOf(path))?.config;
  if (config && 'tool' in config) return config.tool;
  return config && 'tools' in config ? config.tools.find((tool) => tool.name === name) : undefined;
}
