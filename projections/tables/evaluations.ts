import { dollarsOf } from '../../aggregates/cost.ts';
import {
  type Evaluation,
  type EvaluationEvent,
  FEEDBACK,
  type ScoreStatus,
} from '../../aggregates/run/evaluation-events.ts';
import { evaluationKeyOf } from '../../aggregates/run/evaluations.ts';
import type { RunEvent } from '../../aggregates/run/events.ts';
import type { Run } from '../../aggregates/run/state.ts';
import {
  code,
  fraction,
  id,
  integer,
  json,
  money,
  name,
  optional,
  type RowOf,
  type Table,
  text,
  time,
} from './columns.ts';

export const evaluations = {
  name: 'evaluations',
  comment: "One row per score of a run, and one per person who rated it. A person's later rating replaces theirs.",
  columns: {
    evaluation_id: name("The run's id, a colon and the evaluation's place among those of the run."),
    run_id: id('The run.'),
    loop_id: name("The run's own loop."),
    agent_code: code("The run's agent."),
    user_id: name("The run's owner."),
    tenant: optional(name("The owner's tenant.")),
    evaluator_code: code(`The evaluator's name, or ${FEEDBACK} for a person's rating.`),
    eval_id: optional(id("The refold eval that asked for the score. Null for a live run's, and for a rating.")),
    rated_by: optional(name('Of a rating: the user who gave it.')),
    status: code<ScoreStatus>('success, failed (the scorer gave no score) or skipped (it does not apply to the run).'),
    score: optional(fraction('From 0 to 1. A thumb up is 1, and a thumb down 0. Null unless the status is success.')),
    provider: optional(name('The provider that the scorer asked, if any.')),
    model: optional(name('The model that it asked.')),
    input_tokens: optional(integer('Tokens sent to that model.')),
    output_tokens: optional(integer('Tokens that it wrote.')),
    cost_usd: optional(money("What asking it cost, which is no part of the run's cost. Null if unknown.")),
    created_at: time('When it was first given.'),
    updated_at: time('When it last changed.'),
    error_message: optional(text('Why the scorer gave no score.')),
    result: json("A scorer's reason, or a person's rating and comment."),
  },
  key: ['evaluation_id'],
  indexes: [['run_id'], ['tenant', 'created_at'], ['evaluator_code', 'created_at'], ['eval_id']],
} satisfies Table;

export type EvaluationRow = RowOf<typeof evaluations>;

export function evaluationRow(run: Run, { sequence, createdAt, latest }: Evaluation): EvaluationRow {
  const [score, feedback] = latest.type === 'RunScored' ? [latest, undefined] : [undefined, latest];
  const judging = score?.judging;
  return {
    evaluation_id: `${run.id}:${sequence}`,
    run_id: run.id,
    loop_id: run.id,
    agent_code: run.origin.agentCode,
    user_id: run.principal.id,
    tenant: run.principal.tenant ?? null,
    evaluator_code: score?.evaluator ?? FEEDBACK,
    eval_id: score?.evalId ?? null,
    rated_by: feedback?.ratedBy.id ?? null,
    status: score?.status ?? 'success',
    score: feedback ? Number(feedback.rating === 'up') : (score.score ?? null),
    provider: judging?.provider ?? null,
    model: judging?.model ?? null,
    input_tokens: judging?.usage.inputTokens ?? null,
    output_tokens: judging?.usage.outputTokens ?? null,
    cost_usd: judging?.costNanos === undefined ? null : dollarsOf(judging.costNanos),
    created_at: createdAt,
    updated_at: latest.at,
    error_message: score?.content?.error ?? null,
    result: feedback
      ? { rating: feedback.rating, comment: feedback.content?.comment ?? null }
      : (score.content?.result ?? null),
  };
}

/** In the order that they were first given. */
export const evaluationRows = (run: Run): EvaluationRow[] =>
  [...run.evaluations.values()]
    .sort((one, other) => one.sequence - other.sequence)
    .map((evaluation) => evaluationRow(run, evaluation));

const isEvaluation = (event: RunEvent): event is RunEvent & EvaluationEvent =>
  event.type === 'RunScored' || event.type === 'RunRated';

/** The rows that these events of the run have changed. */
export function touchedEvaluationRows(run: Run, events: readonly RunEvent[]): EvaluationRow[] {
  if (run.evaluations.isEmpty()) return [];
  const keys = new Set(events.filter(isEvaluation).map(evaluationKeyOf));
  return [...keys].flatMap((key) => run.evaluations.get(key) ?? []).map((each) => evaluationRow(run, each));
}
