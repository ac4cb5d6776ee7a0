import { type CaseResult, casesOf, hasFailed, scoreIn } from './case.ts';
import { sumOf } from './statistics.ts';

/** `threshold` is the least mean score, and `max_drop` the most that it may fall below the baseline's. */
export type Bar = { evaluator: string; kind: 'threshold' | 'max_drop'; limit: number };

/** `value` is the mean score, or the mean drop. It is null if no case was scored, and the check then fails. */
export type Check = Bar & { value: number | null; passed: boolean; message: string };

/** So that ten scores of 0.1 meet a threshold of 0.1. */
const ROUNDING = 1e-9;

/** What a case adds to the mean. A failed score counts as 0, or a judge that is down would let anything through. */
export function valueFor({ evaluator, kind }: Pick<Bar, 'evaluator' | 'kind'>, each: CaseResult): number | null {
  const score = hasFailed(each, evaluator) ? 0 : scoreIn(each.candidate, evaluator);
  if (kind === 'threshold' || score === null) return score;
  const before = scoreIn(each.baseline, evaluator);
  return before === null ? null : before - score;
}

export const clears = ({ kind, limit }: Pick<Bar, 'kind' | 'limit'>, value: number): boolean =>
  kind === 'threshold' ? value >= limit - ROUNDING : value <= limit + ROUNDING;

function wordsFor({ kind, limit }: Bar, value: number | null, passed: boolean): string {
  if (value === null) return kind === 'threshold' ? 'no case was scored' : 'no case was scored on both sides';
  const shown = Number(value.toFixed(4));
  if (kind === 'threshold')
    return `the mean is ${shown}, which ${passed ? 'meets' : 'is below'} the threshold of ${limit}`;
  return value <= 0
    ? 'the mean did not drop'
    : `the mean dropped by ${shown}, ${passed ? 'within' : 'more than'} the ${limit} allowed`;
}

export function check(bar: Bar, all: readonly CaseResult[]): Check {
  const cases = casesOf(all, bar.evaluator);
  const values = cases.flatMap((each) => valueFor(bar, each) ?? []);
  const value = values.length === 0 ? null : sumOf(values) / values.length;
  const passed = value !== null && clears(bar, value);
  const failed = cases.filter((each) => hasFailed(each, bar.evaluator)).length;
  const note = failed > 0 ? `, with ${failed} failed counted as 0` : '';
  return { ...bar, value, passed, message: `${bar.evaluator}: ${wordsFor(bar, value, passed)}${note}.` };
}
