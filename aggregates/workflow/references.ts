import { quoted } from '../expression/problem.ts';
import type { Evaluated, Reference } from '../expression/scope.ts';
import { suggestion } from './problems.ts';
import type { Topology } from './topology.ts';

/** What must be known of a graph to tell what can be read in it. */
export type Outline = {
  keys: ReadonlySet<string>;
  /** The nodes that have an error edge. */
  caught: ReadonlySet<string>;
  topology: Topology;
  /** Of the body of a map or a loop: where that node stands. */
  within?: { type: 'map' | 'loop'; standpoint: Standpoint };
};

/** The moment at which an expression is evaluated: as a node begins, once it has ended, or at the graph's end. */
export type Standpoint = { outline: Outline } & (
  | { moment: 'beginning' | 'success' | 'failure'; key: string }
  | { moment: 'output' | 'until' }
);

/** Innermost first. */
function* outwardFrom(standpoint: Standpoint): Generator<Standpoint> {
  for (let each: Standpoint | undefined = standpoint; each; each = each.outline.within?.standpoint) yield each;
}

const bodyOf = (type: 'map' | 'loop', standpoint: Standpoint): Outline | undefined =>
  [...outwardFrom(standpoint)].find(({ outline }) => outline.within?.type === type)?.outline;

function nodeProblem(name: 'steps' | 'errors', key: string, standpoint: Standpoint): string | undefined {
  const around = [...outwardFrom(standpoint)];
  const home = around.find(({ outline }) => outline.keys.has(key));
  if (!home) {
    const known = around.flatMap(({ outline }) => [...outline.keys]);
    return `There is no node ${quoted(key)} in this graph or around it.${suggestion(key, known)}`;
  }
  if ('key' in home && home.key === key) {
    if (home.moment === 'beginning') return `${quoted(key)} has not ended yet, so it cannot be read here.`;
    if (home.moment === 'failure' && name === 'steps')
      return `${quoted(key)} has failed here. Read its error under "errors".`;
  } else if ('key' in home && !home.outline.topology.comesBefore(key, home.key)) {
    return `${quoted(key)} cannot have run yet: no edges lead from it to ${quoted(home.key)}.`;
  }
  if (name === 'errors' && !home.outline.caught.has(key)) {
    return `${quoted(key)} has no edge with "on": "error", so nothing runs after it fails.`;
  }
  return undefined;
}

function problemWith(reference: Reference, standpoint: Standpoint): string | undefined {
  switch (reference.name) {
    case 'input':
    case 'message':
      return undefined;
    case 'incoming':
      if (standpoint.moment === 'failure')
        return 'A node that failed hands on nothing. Read "errors" and not "incoming".';
      return standpoint.moment === 'output' ? 'An output has no "incoming". Read a node under "steps".' : undefined;
    case 'item':
    case 'index':
      return bodyOf('map', standpoint) ? undefined : `"${reference.name}" exists only in the graph of a map.`;
    case 'iteration':
      return bodyOf('loop', standpoint) ? undefined : '"iteration" exists only in the graph of a loop.';
    case 'previous': {
      const keys = bodyOf('loop', standpoint)?.keys;
      if (!keys) return '"previous" exists only in the graph of a loop.';
      if (keys.has(reference.node)) return undefined;
      return `The nearest loop has no node ${quoted(reference.node)}.${suggestion(reference.node, [...keys])}`;
    }
    case 'steps':
    case 'errors':
      return nodeProblem(reference.name, reference.node, standpoint);
  }
}

/** Reports why an expression does not parse, or each thing that it reads and cannot have. */
export function checkReferences(found: Evaluated<Reference[]>, at: Standpoint, report: (reason: string) => void): void {
  if (found.problem !== undefined) report(found.problem);
  else {
    for (const reference of found.value) {
      const problem = problemWith(reference, at);
      if (problem !== undefined) report(problem);
    }
  }
}
