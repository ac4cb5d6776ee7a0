import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Evaluator } from '../../authoring/evaluator.ts';
import type { Bar } from '../../eval/checks.ts';
import { Mistake } from '../exit.ts';
import { isFiltered, type RunFilterOptions, refuseIdsWithFilters, runFilterOf } from '../run-filters.ts';

export type EvalOptions = RunFilterOptions & {
  dataset?: string;
  scoreOnly?: boolean;
  baseline?: string;
  model?: string;
  instructions?: string;
  allow?: string[];
  evaluator?: string[];
  threshold?: string[];
  maxDrop?: string[];
  junit?: string;
  concurrency: number;
  timeout: number;
  afresh?: boolean;
  json?: boolean;
};

/** All that can be told before the app is loaded. Nothing must turn out wrong after the models have been paid. */
export function checkEvalOptions(ids: readonly string[], options: EvalOptions): void {
  const { dataset, scoreOnly, baseline, model, instructions, allow, junit, limit } = options;
  const filter = runFilterOf(options);
  refuseIdsWithFilters(ids, filter);
  if (dataset !== undefined && (ids.length > 0 || isFiltered({ ...filter, agentCode: undefined }))) {
    throw new Mistake('With --dataset, give no run id, and no filter but --agent and --limit.');
  }
  if (dataset === undefined && ids.length === 0 && !isFiltered(filter) && limit === undefined) {
    throw new Mistake('Say what to evaluate: --dataset FILE, run ids, or a filter such as --agent or --limit.');
  }
  if (scoreOnly && [baseline, model, instructions, allow].some((each) => each !== undefined)) {
    throw new Mistake('--score-only runs nothing, so it takes no --baseline, --model, --instructions or --allow.');
  }
  const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
  if (junit !== undefined && (isFolder(junit) || !isFolder(dirname(junit)))) {
    throw new Mistake(`--junit must name a file in a folder that exists, and ${junit} does not.`);
  }
}

export function chosenEvaluators(all: readonly Evaluator[], names: readonly string[] = []): readonly Evaluator[] {
  if (all.length === 0)
    throw new Mistake('The app has no evaluator. Add one with app({ evaluators: [evaluator({ name, score })] }).');
  const unknown = names.find((name) => !all.some((each) => each.name === name));
  if (unknown !== undefined) {
    throw new Mistake(
      `There is no evaluator ${JSON.stringify(unknown)}. Name one of: ${all.map(({ name }) => name).join(', ')}.`,
    );
  }
  return names.length === 0 ? all : all.filter(({ name }) => names.includes(name));
}

/** `0.8` is for every evaluator, and `polite=0.9` comes before it. */
function barsFrom(kind: Bar['kind'], given: readonly string[], evaluators: readonly string[]): Bar[] {
  const flag = `--${kind.replace('_', '-')}`;
  const limits = new Map<string | undefined, number>();
  for (const text of given) {
    const [, name, number] = /^(?:(.+)=)?(\d+\.?\d*|\.\d+)$/.exec(text.trim()) ?? [];
    if (!(Number(number) <= 1))
      throw new Mistake(`${flag} must be from 0 to 1, as in 0.8 or NAME=0.8, and is ${JSON.stringify(text)}.`);
    if (name !== undefined && !evaluators.includes(name)) {
      throw new Mistake(
        `${flag} names ${JSON.stringify(name)}, which scores none of these cases. Name one of: ${evaluators.join(', ')}.`,
      );
    }
    limits.set(name, Number(number));
  }
  return evaluators.flatMap((evaluator) => {
    const limit = limits.get(evaluator) ?? limits.get(undefined);
    return limit === undefined ? [] : [{ evaluator, kind, limit }];
  });
}

export const barsOf = ({ threshold = [], maxDrop = [] }: EvalOptions, evaluators: readonly string[]): Bar[] => [
  ...barsFrom('threshold', threshold, evaluators),
  ...barsFrom('max_drop', maxDrop, evaluators),
];
