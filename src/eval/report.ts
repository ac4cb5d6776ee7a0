import type { CaseResult } from './case.ts';
import { type Bar, type Check, check } from './checks.ts';
import { type EvaluatorSummary, summarize, type Totals, totalsOf } from './summary.ts';

/** What `refold eval --json` prints. */
export type Report = {
  eval_id: string;
  /** Every check passed, and every case could be run. */
  passed: boolean;
  evaluators: EvaluatorSummary[];
  checks: Check[];
  totals: { baseline: Totals | null; candidate: Totals | null };
  cases: CaseResult[];
};

export function reportOf(
  evalId: string,
  cases: CaseResult[],
  evaluators: readonly string[],
  bars: readonly Bar[],
): Report {
  const checks = bars.map((bar) => check(bar, cases));
  return {
    eval_id: evalId,
    passed: checks.every(({ passed }) => passed) && cases.every(({ error }) => error === null),
    evaluators: evaluators.map((name) => summarize(cases, name)),
    checks,
    totals: { baseline: totalsOf(cases, 'baseline'), candidate: totalsOf(cases, 'candidate') },
    cases,
  };
}
