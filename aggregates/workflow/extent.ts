import type { Graph, GraphNode, ToolDefinition } from '../definition/definition.ts';

/** How many nodes a part holds, and how long the longest path of a step in it can be. */
type Extent = { nodes: number; pathLength: number };

/** The room for a model's turn or call, or another agent's question, such as `/call-12345`. */
const MODEL_STEP_LENGTH = 11;

const extents = new WeakMap<Graph, Extent>();

const together = (parts: Extent[]): Extent => ({
  nodes: parts.reduce((sum, { nodes }) => sum + nodes, 0),
  pathLength: parts.reduce((longest, { pathLength }) => Math.max(longest, pathLength), 0),
});

/** Remembered, because flows that each call the one before twice would take exponential time. */
function extentOf(graph: Graph): Extent {
  const known = extents.get(graph);
  if (known) return known;
  const extent = together(
    graph.nodes.map((node) => {
      const { config } = node;
      const { nodes, pathLength } = 'graph' in config ? extentOf(config.graph) : extentOfCalls(node);
      const rounds =
        'maxItems' in config ? config.maxItems : 'maxIterations' in config ? config.maxIterations : undefined;
      return { nodes: 1 + nodes, pathLength: `/${node.key}`.length + roundLength(rounds) + pathLength };
    }),
  );
  extents.set(graph, extent);
  return extent;
}

/** The room for the number of an item or a round. */
export const roundLength = (most: number | undefined): number => (most === undefined ? 0 : `/${most}`.length);

/** What runs within a node through the flows, the model and the agents that it calls. */
export function extentOfCalls({ config }: GraphNode): Extent {
  if ('members' in config) {
    return together(config.members.map(({ key }) => ({ nodes: 0, pathLength: `/${key}`.length + MODEL_STEP_LENGTH })));
  }
  if ('deadlineMs' in config) return { nodes: 0, pathLength: MODEL_STEP_LENGTH };
  const tools: ToolDefinition[] = 'tools' in config ? config.tools : 'tool' in config ? [config.tool] : [];
  const { nodes, pathLength } = together(tools.flatMap(({ graph }) => (graph ? [extentOf(graph)] : [])));
  return { nodes, pathLength: pathLength + ('tools' in config ? MODEL_STEP_LENGTH : 0) };
}
