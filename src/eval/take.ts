import { dollarsOf } from '../../aggregates/cost.ts';
import { isJsonObject } from '../../aggregates/json.ts';
import type { Score } from '../../aggregates/run/evaluation-events.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { scoredRun } from '../../projections/scored-run.ts';
import type { CaseScore, Take } from './case.ts';
import { sumOf } from './statistics.ts';

function caseScoreOf({ status, score, content }: Score): CaseScore {
  const reason = content?.error ?? (isJsonObject(content?.result) ? content.result.reason : null);
  return { status, score: score ?? null, reason: typeof reason === 'string' ? reason : null };
}

export function takeOf(run: Run, scores: readonly Score[]): Take {
  const { status, tokens, costUsd, latencyMs } = scoredRun(run);
  const judgings = scores.flatMap(({ judging }) => judging ?? []);
  const charges = judgings.flatMap(({ costNanos }) => costNanos ?? []);
  const withheld = [...run.steps.values()].filter(({ error }) => error?.code === 'side_effect_withheld');
  return {
    run_id: run.id,
    status,
    tokens,
    cost_usd: costUsd,
    scoring_cost_usd: charges.length < judgings.length ? null : dollarsOf(sumOf(charges)),
    latency_ms: latencyMs,
    withheld: [...new Set(withheld.map(({ name }) => name))].sort(),
    scores: Object.fromEntries(scores.map((score) => [score.evaluator, caseScoreOf(score)])),
  };
}
