type Link = { from: string; to: string };
type Vertex = { key: string; bit: bigint; next: Vertex[]; ancestors: bigint; depth?: number; isDone?: boolean };

export type Topology = {
  /** No two share a node. Each ends with the key that it begins with. */
  cycles: string[][];
  unreachable: string[];
  /** The edge that closes a cycle does not count. */
  comesBefore(earlier: string, later: string): boolean;
};

/** Depth first, with a stack of its own. It adds each vertex to `finished` after all that follow it. */
function walk(start: Vertex, finished: Vertex[], cycles: string[][]): void {
  const trail = [{ vertex: start, followed: 0 }];
  let deepestInCycle = -1;
  start.depth = 0;
  for (let top = trail.at(-1); top; top = trail.at(-1)) {
    const next = top.vertex.next[top.followed++];
    if (!next) {
      top.vertex.isDone = true;
      finished.push(top.vertex);
      trail.pop();
      deepestInCycle = Math.min(deepestInCycle, trail.length - 1);
    } else if (next.depth === undefined) {
      next.depth = trail.length;
      trail.push({ vertex: next, followed: 0 });
    } else if (!next.isDone && next.depth > deepestInCycle) {
      cycles.push([...trail.slice(next.depth).map(({ vertex }) => vertex.key), next.key]);
      deepestInCycle = trail.length - 1;
    }
  }
}

/** With no entry, no node is called unreachable. */
export function topologyOf(keys: readonly string[], links: readonly Link[], entry: string | undefined): Topology {
  const vertices = new Map<string, Vertex>(
    keys.map((key, index) => [key, { key, bit: 1n << BigInt(index), next: [], ancestors: 0n }]),
  );
  for (const { from, to } of links) {
    const target = vertices.get(to);
    if (target) vertices.get(from)?.next.push(target);
  }
  const finished: Vertex[] = [];
  const cycles: string[][] = [];
  const start = entry === undefined ? undefined : vertices.get(entry);
  if (start) walk(start, finished, cycles);
  const unreached = [...vertices.values()].filter(({ isDone }) => !isDone);
  for (const vertex of unreached) if (!vertex.isDone) walk(vertex, finished, cycles);

  const settled = new Set<Vertex>();
  for (const vertex of finished.toReversed()) {
    settled.add(vertex);
    for (const next of vertex.next) if (!settled.has(next)) next.ancestors |= vertex.ancestors | vertex.bit;
  }
  return {
    cycles,
    unreachable: start ? unreached.map(({ key }) => key) : [],
    comesBefore: (earlier, later) =>
      ((vertices.get(later)?.ancestors ?? 0n) & (vertices.get(earlier)?.bit ?? 0n)) !== 0n,
  };
}
