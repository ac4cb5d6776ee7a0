import type { Definition, Edge, Graph, GraphNode, ToolDefinition } from './definition.ts';

export type Place = { node: GraphNode; incoming: Edge[]; outgoing: Edge[] };

const indexes = new WeakMap<Graph, Map<string, Place>>();

/** Each node with its edges, by key. It is worked out once for a graph. */
export function placesOf(graph: Graph): ReadonlyMap<string, Place> {
  let places = indexes.get(graph);
  if (places) return places;
  places = new Map(graph.nodes.map((node) => [node.key, { node, incoming: [], outgoing: [] }]));
  for (const edge of graph.edges) {
    places.get(edge.from)?.outgoing.push(edge);
    places.get(edge.to)?.incoming.push(edge);
  }
  indexes.set(graph, places);
  return places;
}

export function placeOf(graph: Graph, key: string): Place {
  const place = placesOf(graph).get(key);
  if (!place) throw new Error(`The graph has no node ${key}.`);
  return place;
}

export const isAgent = ({ graph }: Definition): boolean => graph.nodes[0]?.type === 'agent_loop';

/** Whether the node is only there to branch from or to join at. */
export const handsOn = (node: GraphNode): boolean => node.type === 'noop' && node.config.plain === true;

/** The keys of the nodes that have all ended by the time this one begins. */
export function ancestorsOf(graph: Graph, key: string): Set<string> {
  const found = new Set([key]);
  for (const each of found) for (const { from } of placeOf(graph, each).incoming) found.add(from);
  found.delete(key);
  return found;
}

/** Every tool that a run of the graph could call, at any depth. */
export function* toolsIn(graph: Graph): Generator<ToolDefinition> {
  for (const { config } of graph.nodes) {
    if ('graph' in config) yield* toolsIn(config.graph);
    for (const tool of 'tools' in config ? config.tools : 'tool' in config ? [config.tool] : []) {
      yield tool;
      if (tool.graph) yield* toolsIn(tool.graph);
    }
  }
}
