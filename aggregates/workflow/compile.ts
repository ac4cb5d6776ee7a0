import type { Edge, Graph, GraphNode } from '../definition/definition.ts';
import { referencesOfExpression } from '../expression/cel.ts';
import { quoted } from '../expression/problem.ts';
import type { Evaluated, Reference } from '../expression/scope.ts';
import { referencesOfTemplate } from '../expression/template.ts';
import { isJsonObject, type JsonObject, nestsDeeperThan } from '../json.ts';
import { Compilation, GivenUp } from './compilation.ts';
import type { WorkflowEnvironment } from './environment.ts';
import { extentOfCalls, roundLength } from './extent.ts';
import { NODE_TYPES } from './node-types/index.ts';
import type { NodeContext } from './node-types/node-type.ts';
import { suggestion, under, type WorkflowProblem } from './problems.ts';
import { type ReadEdge, type ReadNode, readGraph } from './read-graph.ts';
import { checkReferences, type Outline, type Standpoint } from './references.ts';
import { tidyWorkflow } from './tidy.ts';

export type { WorkflowEnvironment, WorkflowProblem };

/** The tables hold a step's path in this many characters. */
const MAX_PATH_LENGTH = 255;

/** Where a graph is. `pathLength` is the most that the paths of its steps can have before their keys. */
type Site = { compilation: Compilation; parent?: string; pathLength: number; within?: Outline['within'] };

function contextOf(node: ReadNode, config: JsonObject, outline: Outline, site: Site): NodeContext {
  const { compilation } = site;
  const report = under(node.report, 'config');
  const standpoint: Standpoint = { outline, moment: 'beginning', key: node.key };
  const check = (field: string, found: Evaluated<Reference[]>, from: Standpoint = standpoint): void =>
    checkReferences(found, from, (reason) => report(field, reason));
  return {
    environment: compilation.environment,
    report,
    has: (field) => (config[field] ?? null) !== null,
    checkTemplate: (field, template) => check(field, referencesOfTemplate(template ?? null)),
    checkExpression(field, expression) {
      if (expression !== undefined) check(field, referencesOfExpression(expression));
    },
    checkStep: (field, key) => check(field, { value: [{ name: 'steps', node: key }] }),
    checkUnique(field, value) {
      if (value === undefined) return;
      const owner = compilation.owners.get(`${field} ${value}`);
      if (owner === undefined) compilation.owners.set(`${field} ${value}`, node.path);
      else report(field, `Node ${owner} has ${quoted(value)} too. Give each its own.`);
    },
    compileBody({ type, source, mostRounds, until }) {
      if (!source) return undefined;
      const pathLength = site.pathLength + node.key.length + roundLength(mostRounds) + 1;
      const body = compileGraph(source, { compilation, parent: node.path, pathLength, within: { type, standpoint } });
      if (until !== undefined)
        check('until', referencesOfExpression(until), { outline: body.outline, moment: 'until' });
      return body.graph;
    },
  };
}

function compileNode(node: ReadNode, outline: Outline, site: Site): GraphNode[] {
  const { key, type, config, report } = node;
  if (type === undefined) return [];
  const compile = NODE_TYPES.get(type);
  if (!compile) report('type', `Unknown type ${quoted(type)}.${suggestion(type, [...NODE_TYPES.keys()])}`);
  const rest = config && compile?.(config, contextOf(node, config, outline, site));
  if (!rest) return [];
  const compiled = { key, ...rest };
  const calls = extentOfCalls(compiled);
  site.compilation.count(calls.nodes);
  const pathLength = site.pathLength + key.length + calls.pathLength;
  if (pathLength > MAX_PATH_LENGTH) {
    report(
      'key',
      `The path of a step here can have ${pathLength} characters, and the limit is ${MAX_PATH_LENGTH}. Shorten the keys.`,
    );
  }
  return [compiled];
}

function compileEdge({ from, to, when, on, report }: ReadEdge, outline: Outline): Edge[] {
  if (when !== undefined) {
    // With no source to stand at, the condition is still parsed.
    const standpoint: Standpoint =
      from !== undefined && outline.keys.has(from)
        ? { outline, moment: on ? 'failure' : 'success', key: from }
        : { outline, moment: 'until' };
    checkReferences(referencesOfExpression(when), standpoint, (reason) => report('when', reason));
  }
  return from === undefined || to === undefined ? [] : [{ from, to, when, on }];
}

/** The graph is whole only if no problem was reported. */
function compileGraph(source: JsonObject, site: Site): { graph: Graph; outline: Outline } {
  const { entry = '', nodes, edges, output, keys, topology, report } = readGraph(source, site.parent, site.compilation);
  const caught = new Set(edges.flatMap(({ from, on }) => (on && from !== undefined ? [from] : [])));
  const outline = { keys, caught, topology, within: site.within };
  const graph = {
    entry_node: entry,
    nodes: nodes.flatMap((node) => compileNode(node, outline, site)),
    edges: edges.flatMap((edge) => compileEdge(edge, outline)),
    output,
  };
  checkReferences(referencesOfTemplate(output ?? null), { outline, moment: 'output' }, (reason) =>
    report('output', reason),
  );
  return { graph, outline };
}

/** Translates a workflow as people write it into the graph that runs, or lists everything that is wrong with it. */
export function compileWorkflow(
  source: unknown,
  environment: WorkflowEnvironment,
): { graph: Graph } | { problems: WorkflowProblem[] } {
  const { jsonDepth } = environment.limits;
  if (!isJsonObject(source)) {
    return { problems: [{ field: '', reason: 'A workflow must be an object with "entry_node" and "nodes".' }] };
  }
  if (nestsDeeperThan(source, jsonDepth)) {
    return { problems: [{ field: '', reason: `It nests deeper than ${jsonDepth} levels (LIMIT_JSON_DEPTH).` }] };
  }
  const compilation = new Compilation(environment);
  try {
    const { graph } = compileGraph(tidyWorkflow(source), { compilation, pathLength: 0 });
    if (compilation.problems.length === 0) return { graph };
  } catch (error) {
    if (!(error instanceof GivenUp)) throw error;
  }
  return { problems: compilation.problems };
}
