import type { Definition, Edge, Graph } from '../../definition/definition.ts';
import { placeOf } from '../../definition/graph.ts';
import { holds } from '../../expression/cel.ts';
import type { Evaluated } from '../../expression/scope.ts';
import { renderValue } from '../../expression/template.ts';
import type { InnerCommand } from '../commands.ts';
import { frameAt } from '../frames.ts';
import { scopeAt } from '../scope.ts';
import { gaveOutput, keyOf, pathIn, type Run, type Step, stepAt } from '../state.ts';
import { advance, badExpression, blame, fail, succeed, tooLarge } from './endings.ts';
import { beginNode } from './node.ts';

/** One occurrence of a graph: the run's own, a sub-flow or an iteration. `path` is the parent of its nodes. */
export type Occurrence = { run: Run; definition: Definition; graph: Graph; path: string; at: string };

function finish({ run, definition, graph, path, at }: Occurrence, last: readonly string[]): InnerCommand {
  if (graph.output !== undefined) {
    const rendered = renderValue(graph.output, scopeAt(run, definition, path));
    if (rendered.problem === undefined) return succeed(path, { output: rendered.value }, at);
    return fail(run, path, badExpression('output', rendered.problem), at);
  }
  const [only] = last;
  if (only !== undefined && last.length === 1) return succeed(path, { outputFrom: only }, at);
  const output = Object.fromEntries(last.toSorted().map((each) => [keyOf(each), stepAt(run, each).output ?? null]));
  const excess = tooLarge(Object.values(output));
  return excess ? fail(run, path, excess, at) : succeed(path, { output }, at);
}

function edgesTaken({ run, definition, path }: Occurrence, step: Step, edges: readonly Edge[]): Evaluated<string[]> {
  const taken = new Set<string>();
  for (const { from, to, when, on } of edges) {
    if (on === 'error' ? step.error === undefined : !gaveOutput(step)) continue;
    const held = when === undefined ? { value: true } : holds(when, scopeAt(run, definition, path, step.output));
    if (held.problem !== undefined) return { problem: `the condition from ${from} to ${to} failed. ${held.problem}` };
    if (held.value) taken.add(to);
  }
  return { value: [...taken] };
}

/** A node is decided once every edge into it is, so a join runs once whichever branches were taken. */
function follow(occurrence: Occurrence, step: Step): InnerCommand {
  const { run, graph, path, at } = occurrence;
  const key = keyOf(step.path);
  const { outgoing } = placeOf(graph, key);
  const edges = edgesTaken(occurrence, step, outgoing);
  if (edges.problem !== undefined) return fail(run, path, badExpression(step.path, edges.problem), at);
  if (step.error && edges.value.length === 0) return fail(run, path, blame(step), at);

  const frame = frameAt(run, path);
  if (outgoing.length === 0 && frame.open.isEmpty() && frame.ended.size === 1 && frame.decidable.isEmpty()) {
    return finish(occurrence, [...frame.last, ...(gaveOutput(step) ? [step.path] : [])]);
  }
  const isAwaited = ({ from }: Edge): boolean => from !== key && !run.steps.get(pathIn(path, from))?.taken;
  // Branches tend to end in order, so a search from the back finds an open one at once.
  const decidable = [...new Set(outgoing.map(({ to }) => to))].filter(
    (to) => !placeOf(graph, to).incoming.findLast(isAwaited),
  );
  return advance([{ type: 'EdgesTaken', at, path: step.path, taken: edges.value, decidable }]);
}

/** What a graph does when it begins, and when one of its nodes has ended. */
export function advanceGraph(occurrence: Occurrence): InnerCommand {
  const { run, definition, graph, path, at } = occurrence;
  const { ended, decidable, last } = frameAt(run, path);
  const unfollowed = ended.first();
  if (unfollowed !== undefined) return follow(occurrence, stepAt(run, unfollowed));
  const key = run.steps.has(pathIn(path, graph.entry_node)) ? decidable.first() : graph.entry_node;
  if (key === undefined) return finish(occurrence, last.toArray());
  return advance(beginNode(run, definition, placeOf(graph, key), pathIn(path, key), at));
}
