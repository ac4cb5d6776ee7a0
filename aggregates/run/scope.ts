import type { Definition, Graph } from '../definition/definition.ts';
import { ancestorsOf, handsOn, placeOf, placesOf } from '../definition/graph.ts';
import type { BY_NODE, Scope } from '../expression/scope.ts';
import { questionOf } from '../input.ts';
import type { Json } from '../json.ts';
import { graphAt } from './nodes.ts';
import { gaveOutput, keyOf, parentOf, pathIn, ROOT, type Run, type Step, stepAt } from './state.ts';
import { inputAt } from './step-values.ts';

/** The graphs that can be read from within one, innermost first. A sub-flow sees nothing of its caller. */
export function graphsAround(run: Run, path: string): string[] {
  const isIteration = path !== ROOT && stepAt(run, path).kind === 'iteration';
  return isIteration ? [path, ...graphsAround(run, parentOf(parentOf(path)))] : [path];
}

const stepsAmong = (graph: Graph, keys: Iterable<string>): string[] =>
  [...keys].filter((key) => !handsOn(placeOf(graph, key).node));

/** The keys that a node may read under this name: those of nodes that cannot be running beside it. */
export function readableFrom(run: Run, definition: Definition, path: string, name: (typeof BY_NODE)[number]): string[] {
  const keys: string[] = [];
  let node = path;
  for (const each of graphsAround(run, parentOf(path))) {
    const graph = graphAt(run, definition, each);
    if (graph && name !== 'previous') keys.push(...stepsAmong(graph, ancestorsOf(graph, keyOf(node))));
    node = parentOf(each);
    if (graph && name === 'previous' && run.steps.get(node)?.kind === 'loop')
      return stepsAmong(graph, placesOf(graph).keys());
  }
  return keys;
}

const outputOf = (step: Step | undefined): Json | undefined =>
  step && gaveOutput(step) ? (step.output ?? null) : undefined;

/** What conditions and templates read in the graph at `path`. */
export function scopeAt(run: Run, definition: Definition, path: string, incoming?: Json): Scope {
  const around = (): string[] => graphsAround(run, path);
  const iterationOf = (kind: 'map' | 'loop'): string | undefined =>
    around()
      .slice(0, -1)
      .find((each) => stepAt(run, parentOf(each)).kind === kind);
  const numberOf = (iteration: string | undefined): number | undefined =>
    iteration === undefined ? undefined : Number(keyOf(iteration));

  function stepOf(key: string): Step | undefined {
    const home = around().find((each) => {
      const graph = graphAt(run, definition, each);
      return graph && placesOf(graph).has(key);
    });
    return home === undefined ? undefined : run.steps.get(pathIn(home, key));
  }

  return (reference) => {
    switch (reference.name) {
      case 'incoming':
        return incoming;
      case 'input':
        return inputAt(run, around().at(-1) ?? ROOT);
      case 'message':
        return questionOf(inputAt(run, around().at(-1) ?? ROOT));
      case 'item': {
        const item = iterationOf('map');
        return item === undefined ? undefined : inputAt(run, item);
      }
      case 'index':
        return numberOf(iterationOf('map'));
      case 'iteration':
        return numberOf(iterationOf('loop'));
      case 'steps':
        return outputOf(stepOf(reference.node));
      case 'errors':
        return stepOf(reference.node)?.error;
      case 'previous': {
        const round = iterationOf('loop');
        if (round === undefined) return undefined;
        return outputOf(run.steps.get(`${parentOf(round)}/${Number(keyOf(round)) - 1}/${reference.node}`));
      }
    }
  };
}
