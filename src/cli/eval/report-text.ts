import { moneyText } from '../../../aggregates/cost.ts';
import { type CaseResult, changeIn, scoreIn } from '../../eval/case.ts';
import type { Report } from '../../eval/report.ts';
import type { Estimate } from '../../eval/statistics.ts';
import type { EvaluatorSummary, SideSummary, Totals } from '../../eval/summary.ts';
import { inColumns } from '../history/columns.ts';
import { exact, oneLine, shortened } from '../terminal.ts';
import { counted } from '../wording.ts';

const MAX_FINDINGS = 10;
const MAX_REASON_LENGTH = 200;

const plain = (value: number): string => value.toFixed(2);
const signed = (value: number): string => `${value < 0 ? '' : '+'}${plain(value)}`;

const estimateText = (estimate: Estimate | null | undefined, shown = plain): string =>
  estimate ? `${shown(estimate.mean)} (${shown(estimate.low)} to ${shown(estimate.high)})` : '-';

const casesText = ({ scored, failed, skipped }: SideSummary): string =>
  [scored, ...(failed > 0 ? [`${failed} failed`] : []), ...(skipped > 0 ? [`${skipped} skipped`] : [])].join(', ');

function verdictOf(change: EvaluatorSummary['change']): string {
  if (!change) return '';
  const verdict = change.low > 0 ? 'better' : change.high < 0 ? 'worse' : 'unclear';
  return change.better + change.worse === 0
    ? 'no case changed'
    : `${verdict}: ${change.better} up, ${change.worse} down`;
}

function scoreTable({ evaluators, totals }: Report): string[] {
  if (!totals.baseline) {
    const rows = evaluators.map(({ name, candidate }) => [name, casesText(candidate), estimateText(candidate.score)]);
    return inColumns([['EVALUATOR', 'CASES', 'SCORE'], ...rows]);
  }
  const rows = evaluators.map(({ name, baseline, candidate, change }) => [
    name,
    casesText(candidate),
    estimateText(baseline?.score),
    estimateText(candidate.score),
    estimateText(change, signed),
    verdictOf(change),
  ]);
  return inColumns([['EVALUATOR', 'CASES', 'BASELINE', 'CANDIDATE', 'CHANGE', 'VERDICT'], ...rows]);
}

const dollars = (amount: number | null): string => (amount === null ? 'unknown' : moneyText(amount));

const totalsRow = (name: string, totals: Totals): string[] => [
  name,
  `${totals.runs - totals.unsuccessful} of ${totals.runs}`,
  totals.tokens?.toLocaleString('en-US') ?? 'unknown',
  dollars(totals.cost_usd),
  dollars(totals.scoring_cost_usd),
  `${(totals.median_latency_ms / 1000).toFixed(2)} s`,
];

function totalsTable({ totals: { baseline, candidate } }: Report): string[] {
  if (!candidate) return [];
  const rows = baseline
    ? [totalsRow('baseline', baseline), totalsRow('candidate', candidate)]
    : [totalsRow('all', candidate)];
  return inColumns([['RUNS', 'SUCCEEDED', 'TOKENS', 'COST', 'COST OF SCORING', 'MEDIAN TIME'], ...rows]);
}

/** The higher its `gravity`, the sooner it is listed. */
type Finding = { gravity: number; text: string; reason?: string | null };

function findingOf(each: CaseResult, evaluator: string): Finding[] {
  const { baseline, candidate } = each;
  const about = `${exact(each.id)}, ${evaluator}`;
  for (const take of [candidate, baseline]) {
    const given = take?.scores[evaluator];
    if (take && given?.status === 'failed') {
      return [{ gravity: 2, text: `${about}: the scorer failed on run ${exact(take.run_id)}.`, reason: given.reason }];
    }
  }
  const [before, score] = [scoreIn(baseline, evaluator), scoreIn(candidate, evaluator)];
  if (!candidate || score === null) return [];
  const gravity = -(changeIn(each, evaluator) ?? score - 1);
  const scores = before === null ? plain(score) : `${plain(before)} fell to ${plain(score)}`;
  const text = `${about}: ${scores} in run ${exact(candidate.run_id)}.`;
  return gravity > 0 ? [{ gravity, text, reason: candidate.scores[evaluator]?.reason }] : [];
}

/** The cases to look at first: those that fell furthest or, with no baseline, scored lowest. */
function findings({ cases }: Report): string[] {
  const all = cases
    .flatMap((each): Finding[] =>
      each.error === null
        ? each.evaluators.flatMap((evaluator) => findingOf(each, evaluator))
        : [{ gravity: 3, text: `${exact(each.id)} could not be run.`, reason: each.error }],
    )
    .sort((one, other) => other.gravity - one.gravity);
  const lines = all
    .slice(0, MAX_FINDINGS)
    .map(({ text, reason }) => (reason ? `${text} ${shortened(oneLine(reason), MAX_REASON_LENGTH)}` : text));
  return all.length > MAX_FINDINGS ? [...lines, `${all.length - MAX_FINDINGS} more are in --json and --junit.`] : lines;
}

/** It can explain a low score that is no fault of the candidate's. */
function withheldNote({ cases }: Report): string[] {
  const lists = cases.map(({ candidate }) => candidate?.withheld ?? []).filter((names) => names.length > 0);
  const names = [...new Set(lists.flat())].map(exact).join(', ');
  return lists.length === 0
    ? []
    : [`In ${counted(lists.length, 'case')} a call was refused for its side effects: ${names}.`];
}

export const reportText = (report: Report): string =>
  [
    [`Eval ${report.eval_id} of ${counted(report.cases.length, 'case')}. The ranges are 95% intervals.`],
    scoreTable(report),
    totalsTable(report),
    [...withheldNote(report), ...findings(report)],
    report.checks.map(({ passed, message }) => `${passed ? 'Passed' : 'FAILED'} ${message}`),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
