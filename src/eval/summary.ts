import { type CaseResult, casesOf, changeIn, hasFailed, scoreIn, type Take } from './case.ts';
import { type Estimate, estimateChange, estimateScore, sumOf } from './statistics.ts';

/** `scored` cases are in the estimate. The scorer `failed` on others, or `skipped` them. */
export type SideSummary = { scored: number; failed: number; skipped: number; score: Estimate | null };

export type EvaluatorSummary = {
  name: string;
  baseline: SideSummary | null;
  candidate: SideSummary;
  /** Over the `pairs`: the cases that have both scores. */
  change: (Estimate & { pairs: number; better: number; worse: number }) | null;
};

/** A sum is null if any part of it is unknown. */
export type Totals = {
  runs: number;
  unsuccessful: number;
  tokens: number | null;
  cost_usd: number | null;
  scoring_cost_usd: number | null;
  median_latency_ms: number;
};

const known = (values: readonly (number | null)[]): number[] => values.filter((value) => value !== null);

function sideSummary(takes: readonly (Take | null)[], name: string, failed: number): SideSummary {
  const scores = known(takes.map((take) => scoreIn(take, name)));
  return {
    scored: scores.length,
    failed,
    skipped: takes.length - scores.length - failed,
    score: estimateScore(scores),
  };
}

export function summarize(all: readonly CaseResult[], name: string): EvaluatorSummary {
  const cases = casesOf(all, name);
  const baselines = cases.flatMap(({ baseline }) => baseline ?? []);
  const failedBefore = baselines.filter(({ scores }) => scores[name]?.status === 'failed').length;
  const changes = known(cases.map((each) => changeIn(each, name)));
  const change = estimateChange(changes);
  return {
    name,
    baseline: baselines.length > 0 ? sideSummary(baselines, name, failedBefore) : null,
    candidate: sideSummary(
      cases.map(({ candidate }) => candidate),
      name,
      cases.filter((each) => hasFailed(each, name)).length,
    ),
    change: change && {
      ...change,
      pairs: changes.length,
      better: changes.filter((each) => each > 0).length,
      worse: changes.filter((each) => each < 0).length,
    },
  };
}

export function totalsOf(cases: readonly CaseResult[], side: 'baseline' | 'candidate'): Totals | null {
  const takes = cases.flatMap((each) => each[side] ?? []);
  if (takes.length === 0) return null;
  const total = (amount: 'tokens' | 'cost_usd' | 'scoring_cost_usd'): number | null => {
    const parts = known(takes.map((take) => take[amount]));
    return parts.length < takes.length ? null : Number(sumOf(parts).toFixed(9));
  };
  const latencies = takes.map(({ latency_ms }) => latency_ms).sort((one, other) => one - other);
  return {
    runs: takes.length,
    unsuccessful: takes.filter(({ status }) => status !== 'success').length,
    tokens: total('tokens'),
    cost_usd: total('cost_usd'),
    scoring_cost_usd: total('scoring_cost_usd'),
    median_latency_ms: latencies[Math.floor(latencies.length / 2)] ?? 0,
  };
}
