import type { Json, JsonObject } from '../../aggregates/json.ts';
import type { ScoreStatus } from '../../aggregates/run/evaluation-events.ts';
import type { EndStatus } from '../../aggregates/run/events.ts';
import type { Evaluator } from '../authoring/evaluator.ts';

/** A recorded run, or an input that no run has had yet, with the evaluators that apply to its agent. */
export type Case = { id: string; agentCode: string; fields: JsonObject; evaluators: readonly Evaluator[] } & (
  | { runId: string }
  | { runId?: undefined; input: Json }
);

// From here on the names are those of `refold eval --json`.

/** `reason` is the scorer's, or says why it failed. */
export type CaseScore = { status: ScoreStatus; score: number | null; reason: string | null };

/** An amount that is unknown is null. */
export type Take = {
  run_id: string;
  status: EndStatus;
  tokens: number | null;
  cost_usd: number | null;
  scoring_cost_usd: number | null;
  latency_ms: number;
  /** The tools and agents that it asked for, and was refused because they may change things. */
  withheld: string[];
  /** By evaluator. */
  scores: Record<string, CaseScore>;
};

/** A case that could not be run has an `error`, and no take. */
export type CaseResult = {
  id: string;
  evaluators: string[];
  baseline: Take | null;
  candidate: Take | null;
  error: string | null;
};

export const scoreIn = (take: Take | null, evaluator: string): number | null => take?.scores[evaluator]?.score ?? null;

export const hasFailed = ({ candidate }: CaseResult, evaluator: string): boolean =>
  !candidate || candidate.scores[evaluator]?.status === 'failed';

/** Null unless both sides have a score. */
export function changeIn({ baseline, candidate }: CaseResult, evaluator: string): number | null {
  const [before, after] = [scoreIn(baseline, evaluator), scoreIn(candidate, evaluator)];
  return before === null || after === null ? null : after - before;
}

export const casesOf = (cases: readonly CaseResult[], evaluator: string): CaseResult[] =>
  cases.filter(({ evaluators }) => evaluators.includes(evaluator));
