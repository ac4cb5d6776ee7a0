import type { Edge, Graph } from '../api/shapes.ts';

export const NODE = { width: 156, height: 46 };
const GAP = { x: 22, y: 34 };
/** Beside the nodes, for the edges that pass a layer by. */
const DETOUR = 20;

export type Point = { x: number; y: number };

/** `places` has each node's top left corner. */
export type Layout = { width: number; height: number; places: Map<string, Point> };

/** A node's layer is the length of the longest path to it. A graph has no cycles. */
function layersOf({ nodes, edges }: Graph): string[][] {
  const incoming = Map.groupBy(edges, ({ to }) => to);
  const depths = new Map<string, number>();
  function depthOf(key: string): number {
    const depth = depths.get(key) ?? Math.max(-1, ...(incoming.get(key) ?? []).map(({ from }) => depthOf(from))) + 1;
    depths.set(key, depth);
    return depth;
  }
  const layers = Map.groupBy(
    nodes.map(({ key }) => key),
    depthOf,
  );
  return [...layers].sort(([one], [other]) => one - other).map(([, keys]) => keys);
}

/** From top to bottom. Within a layer, nodes stand in the order of those that lead to them, so that few edges cross. */
export function layoutOf(graph: Graph): Layout {
  const layers = layersOf(graph);
  const incoming = Map.groupBy(graph.edges, ({ to }) => to);
  const breadthOf = ({ length }: string[]): number => length * (NODE.width + GAP.x) - GAP.x;
  const width = Math.max(...layers.map(breadthOf)) + 2 * DETOUR;
  const places = new Map<string, Point>();
  function pull(key: string): number {
    const sources = incoming.get(key) ?? [];
    return sources.reduce((sum, { from }) => sum + (places.get(from)?.x ?? 0), 0) / (sources.length || 1);
  }
  for (const [depth, keys] of layers.entries()) {
    const left = (width - breadthOf(keys)) / 2;
    for (const [index, key] of keys.sort((one, other) => pull(one) - pull(other)).entries()) {
      places.set(key, { x: left + index * (NODE.width + GAP.x), y: depth * (NODE.height + GAP.y) });
    }
  }
  return { width, height: layers.length * (NODE.height + GAP.y) - GAP.y, places };
}

/** An SVG path from the foot of one node to the head of the other, with an arrow's tip. */
export function pathOf({ places }: Layout, edge: Edge): string {
  const [from = { x: 0, y: 0 }, to = from] = [places.get(edge.from), places.get(edge.to)];
  const [x1, y1, x2, y2] = [from.x + NODE.width / 2, from.y + NODE.height, to.x + NODE.width / 2, to.y - 1];
  const curve = (xa: number, ya: number, xb: number, yb: number): string =>
    `C${xa} ${(ya + yb) / 2} ${xb} ${(ya + yb) / 2} ${xb} ${yb}`;
  const tip = `V${y2}m-3.5 -4l3.5 4l3.5 -4`;
  const passed = [...places.values()].filter(({ y }) => y > from.y && y < to.y);
  if (passed.length === 0) return `M${x1} ${y1}${curve(x1, y1, x2, y2 - 5)}${tip}`;
  const side = Math.max(...passed.map(({ x }) => x)) + NODE.width + DETOUR - 2;
  return `M${x1} ${y1}${curve(x1, y1, side, y1 + GAP.y)}V${y2 - GAP.y}${curve(side, y2 - GAP.y, x2, y2 - 5)}${tip}`;
}
