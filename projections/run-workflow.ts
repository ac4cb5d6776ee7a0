import type { Definition, Edge, Graph, GraphNode } from '../aggregates/definition/definition.ts';
import type { Failure } from '../aggregates/run/events.ts';
import {
  hasEnded,
  needsPerson,
  openWaitsOf,
  pathIn,
  pathsAbove,
  ROOT,
  type Run,
  type Step,
  type StepStatus,
  shownStatus,
  stepAt,
} from '../aggregates/run/state.ts';

/** `not_started`: the run has not come to it, and one that has ended never will. */
type NodeStatus = StepStatus | 'not_started';

type Counts = Partial<Record<NodeStatus, number>>;

/** A graph with no config, since prompts and arguments are its author's and a caller need not be that. */
type Outline<Node = object, Link = object> = {
  entry_node: string;
  nodes: (Node & { key: string; type: GraphNode['type'] })[];
  edges: (Link & Pick<Edge, 'from' | 'to' | 'on'> & { conditional: boolean })[];
};

/** A node within a map or a loop, over all the iterations. */
type Tally = { statuses: Counts; graph?: Outline<Tally> };

type NodeState = {
  step_key: string;
  status: NodeStatus;
  attempt: number;
  started_at: string | null;
  finished_at: string | null;
  error: Failure | null;
  interrupt_ids: string[];
  iterations?: { total: number | null; statuses: Counts; graph: Outline<Tally> };
  graph?: Outline<NodeState, { taken: boolean | null }>;
};

function outlined<Node, Link>(
  graph: Graph,
  ofNode: (node: GraphNode) => Node,
  ofEdge: (edge: Edge) => Link,
): Outline<Node, Link> {
  return {
    entry_node: graph.entry_node,
    nodes: graph.nodes.map((node) => ({ key: node.key, type: node.type, ...ofNode(node) })),
    edges: graph.edges.map((edge) => {
      const { from, to, on, when } = edge;
      return { from, to, on, conditional: when !== undefined, ...ofEdge(edge) };
    }),
  };
}

const nothing = (): object => ({});

const graphIn = ({ config }: GraphNode): Graph | undefined =>
  'graph' in config ? config.graph : 'tool' in config ? config.tool.graph : undefined;

const iterates = ({ type }: GraphNode): boolean => type === 'map' || type === 'loop';

export const outlineOf = (graph: Graph): Outline =>
  outlined(
    graph,
    (node) => {
      const inner = graphIn(node);
      return inner ? { graph: outlineOf(inner) } : {};
    },
    nothing,
  );

function countsOf(steps: readonly (Step | undefined)[]): Counts {
  const counts: Counts = {};
  for (const { status } of steps.map((step) => step ?? { status: 'not_started' as const })) {
    counts[status] = (counts[status] ?? 0) + 1;
  }
  return counts;
}

/** `parents` are the paths under which the graph has occurred. */
function tallied(run: Run, graph: Graph, parents: readonly string[]): Outline<Tally> {
  const tally = (node: GraphNode): Tally => {
    const steps = parents.map((parent) => run.steps.get(pathIn(parent, node.key)));
    const inner = graphIn(node);
    const within = (step?: Step): string[] => (!step ? [] : iterates(node) ? step.children.toArray() : [step.path]);
    return { statuses: countsOf(steps), graph: inner && tallied(run, inner, steps.flatMap(within)) };
  };
  return outlined(graph, tally, nothing);
}

function iterationsOf(run: Run, node: GraphNode, graph: Graph, step?: Step): NodeState['iterations'] {
  const paths = step?.children.toArray() ?? [];
  const statuses = countsOf(paths.map((path) => stepAt(run, path)));
  const items = node.type === 'map' && step?.startedAt && Array.isArray(step.input) ? step.input.length : undefined;
  if (items !== undefined && items > paths.length) statuses.not_started = items - paths.length;
  const isOver = step?.endedAt !== undefined || hasEnded(run);
  return { total: items ?? (isOver ? paths.length : null), statuses, graph: tallied(run, graph, paths) };
}

/** By path, for a step and all within it: where anything waits, the open interrupts; and where there is work. */
type Activity = { interrupts: Map<string, string[]>; busy: Set<string> };

function activityOf(run: Run): Activity {
  const interrupts = new Map<string, string[]>();
  for (const wait of openWaitsOf(run)) {
    for (const path of [wait.path, ...pathsAbove(wait.path)]) {
      const ids = interrupts.get(path) ?? [];
      if (needsPerson(wait)) ids.push(wait.id);
      interrupts.set(path, ids);
    }
  }
  return { interrupts, busy: new Set([...run.ready, ...run.executing].flatMap((path) => [path, ...pathsAbove(path)])) };
}

function stateOf(run: Run, graph: Graph, parent: string, activity: Activity): NonNullable<NodeState['graph']> {
  const ofNode = (node: GraphNode): NodeState => {
    const path = pathIn(parent, node.key);
    const step = run.steps.get(path);
    const inner = graphIn(node);
    const open = activity.interrupts.get(path);
    return {
      step_key: path,
      // A step whose children all wait is waiting too, to whoever looks at the graph.
      status:
        step?.status === 'running' && open && !activity.busy.has(path) ? 'waiting' : (step?.status ?? 'not_started'),
      attempt: step?.attempt ?? 0,
      started_at: step?.startedAt ?? null,
      finished_at: step?.endedAt ?? null,
      error: step?.error ?? null,
      interrupt_ids: open ?? [],
      ...(inner &&
        (iterates(node)
          ? { iterations: iterationsOf(run, node, inner, step) }
          : { graph: stateOf(run, inner, path, activity) })),
    };
  };
  const ofEdge = ({ from, to, on }: Edge): { taken: boolean | null } => {
    const source = run.steps.get(pathIn(parent, from));
    return {
      taken: source?.taken ? source.taken.includes(to) && (on === 'error') === (source.error !== undefined) : null,
    };
  };
  return outlined(graph, ofNode, ofEdge);
}

/** The graph that the run is pinned to, with where each node stands. Its size does not grow with the iterations. */
export const runWorkflow = (run: Run, { graph }: Definition): object => ({
  run_id: run.id,
  agent_code: run.origin.agentCode,
  workflow_version: run.origin.workflowVersion ?? null,
  definition_checksum: run.origin.definitionChecksum,
  status: shownStatus(run),
  ...stateOf(run, graph, ROOT, activityOf(run)),
});
