import type { Edge } from '../definition/definition.ts';
import { quoted } from '../expression/problem.ts';
import { isJsonObject, type Json, type JsonObject } from '../json.ts';
import type { Compilation } from './compilation.ts';
import { AnyJson, Key, OneOf, Part, Parts, readFields, Text } from './fields.ts';
import { type Report, suggestion, under } from './problems.ts';
import { type Topology, topologyOf } from './topology.ts';

const IN_CONFIG = 'It belongs in "config".';

const GRAPH = {
  fields: { entry_node: Key, nodes: Parts, edges: Parts, output: AnyJson },
  required: ['entry_node', 'nodes'],
} as const;
const NODE = {
  fields: { key: Key, type: Text, config: Part },
  required: ['key', 'type'],
  refused: { retry: IN_CONFIG, timeout_ms: IN_CONFIG, input_from: IN_CONFIG, when: 'It belongs on an edge.' },
} as const;
const EDGE = {
  fields: { from: Key, to: Key, when: Text, on: OneOf('error') },
  required: ['from', 'to'],
  neverNull: ['when', 'on'],
} as const;

/** A node with no sound key is known by its place in the list, as `#3`. It has no `config` if that is unsound. */
export type ReadNode = { key: string; path: string; type?: string; config?: JsonObject; report: Report };
export type ReadEdge = Partial<Edge> & { report: Report };

/** A graph's own shape, before any node's config is looked into. */
type ReadGraph = {
  entry?: string;
  nodes: ReadNode[];
  edges: ReadEdge[];
  output?: Json;
  keys: ReadonlySet<string>;
  topology: Topology;
  report: Report;
};

const pathIn = (parent: string | undefined, key: string): string => (parent === undefined ? key : `${parent}/${key}`);

/** `parent` is the path of the map or loop whose graph this is. */
export function readGraph(source: JsonObject, parent: string | undefined, compilation: Compilation): ReadGraph {
  const report = under(compilation.reportAt(parent), parent === undefined ? '' : 'config.graph');
  const reportAt = (key: string): Report => compilation.reportAt(pathIn(parent, key));
  const { entry_node: entry, output, ...parts } = readFields(GRAPH, source, report);
  compilation.count(parts.nodes?.length ?? 0, parts.edges?.length);
  if (parts.nodes?.length === 0) report('nodes', 'It must list at least one node.');

  const objectsIn = (field: 'nodes' | 'edges'): [number, JsonObject][] =>
    [...(parts[field] ?? []).entries()].flatMap(([index, part]): [number, JsonObject][] => {
      if (isJsonObject(part)) return [[index, part]];
      report(`${field}.${index}`, 'It must be an object.');
      return [];
    });

  const keys = new Set<string>();
  const nodes = objectsIn('nodes').map(([index, node]): ReadNode => {
    const name = Key.safeParse(node.key).data ?? `#${index + 1}`;
    const reportHere = reportAt(name);
    const { key, type, config } = readFields(NODE, { ...node, config: node.config ?? {} }, reportHere);
    if (key !== undefined && keys.has(key)) reportHere('key', 'Another node of this graph has the same key.');
    if (key !== undefined) keys.add(key);
    return { key: name, path: pathIn(parent, name), type, config, report: reportHere };
  });

  const known = [...keys];
  const checkNamed = (field: string, key: string | undefined, reportThere: Report): void => {
    if (key === undefined || keys.has(key) || nodes.length === 0) return;
    reportThere(field, `There is no node ${quoted(key)} in this graph.${suggestion(key, known)}`);
  };
  checkNamed('entry_node', entry, report);

  const edges = objectsIn('edges').map(([index, edge]): ReadEdge => {
    const end = [edge.from, edge.to].find((key) => typeof key === 'string' && keys.has(key));
    const reportHere = under(typeof end === 'string' ? reportAt(end) : report, `edges.${index}`);
    const read = readFields(EDGE, edge, reportHere);
    checkNamed('from', read.from, reportHere);
    checkNamed('to', read.to, reportHere);
    return { ...read, report: reportHere };
  });

  const topology = topologyOf(
    known,
    edges.flatMap(({ from, to }) => (from && to ? [{ from, to }] : [])),
    entry,
  );
  for (const cycle of topology.cycles) {
    reportAt(cycle[0] ?? '')('edges', `There is a cycle: ${cycle.join(' -> ')}. To repeat steps, use a loop node.`);
  }
  for (const key of topology.unreachable) {
    reportAt(key)('edges', `It is unreachable: no edges lead to it from the entry node, ${quoted(entry ?? '')}.`);
  }
  return { entry, nodes, edges, output, keys, topology, report };
}
