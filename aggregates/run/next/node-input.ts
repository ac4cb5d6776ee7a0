import type { Place } from '../../definition/graph.ts';
import type { Scope } from '../../expression/scope.ts';
import type { Json } from '../../json.ts';
import type { Failure, StepScheduled } from '../events.ts';
import { keyOf, pathIn, type Run, type Step, stepAt } from '../state.ts';
import { inputAt } from '../step-values.ts';
import { tooLarge } from './endings.ts';

/** `from` says where the value is already stored. */
export type Input = { value: Json; from?: string };

export const recorded = ({ value, from }: Input): Pick<StepScheduled, 'inputFrom' | 'content'> =>
  from === undefined ? { content: { input: value } } : { inputFrom: from };

/** The predecessors whose edges to the node were taken. */
export const sourcesOf = (run: Run, { node, incoming }: Place, graphPath: string): Step[] =>
  [...new Set(incoming.map(({ from }) => from))]
    .map((from) => stepAt(run, pathIn(graphPath, from)))
    .filter(({ taken }) => taken?.includes(node.key));

const handedOn = ({ output, error }: Step): Json => (error ? { error } : (output ?? null));

const gathered = (entries: [string, Json][], wrap: (byKey: Json) => Json): Input | Failure =>
  tooLarge(entries.map(([, value]) => value)) ?? { value: wrap(Object.fromEntries(entries)) };

/** A join gets its branches' outputs by key, however many were taken, so that its input always has one shape. */
export function inputOfNode(run: Run, place: Place, graphPath: string, sources: Step[], scope: Scope): Input | Failure {
  const { node, incoming } = place;
  const own = { value: inputAt(run, graphPath), from: graphPath };
  if (node.inputFrom) {
    const outputs = node.inputFrom.flatMap((key): [string, Json][] => {
      const output = scope({ name: 'steps', node: key });
      return output === undefined ? [] : [[key, output]];
    });
    return tooLarge([own.value]) ?? gathered(outputs, (byKey) => ({ run_input: own.value, step_outputs: byKey }));
  }
  const [source] = sources;
  if (!source) return own;
  if (incoming.some(({ from }) => from !== keyOf(source.path))) {
    return gathered(
      sources.map((each) => [keyOf(each.path), handedOn(each)]),
      (byKey) => byKey,
    );
  }
  // A noop's own output is nothing to ask a model.
  const isEmpty = (source.kind === 'noop' || source.kind === 'planner') && source.output !== source.input;
  if (node.type === 'llm' && isEmpty) return own;
  return { value: handedOn(source), from: source.error ? undefined : source.path };
}
