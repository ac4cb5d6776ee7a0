import { ownerOf, type Principal } from '../aggregates/principal.ts';
import { ok, type Result } from '../aggregates/refusal.ts';
import type { Evaluation, Rating } from '../aggregates/run/evaluation-events.ts';
import { evaluationKeyOf } from '../aggregates/run/evaluations.ts';
import type { Run } from '../aggregates/run/state.ts';
import type { Context } from './context.ts';
import { findRun, runNotFound } from './find.ts';

/** Whoever may see a run may give it a thumb up or down. */
export async function rateRun(
  context: Context,
  who: Principal,
  runId: string,
  { rating, comment }: { rating: Rating; comment?: string },
): Promise<Result<{ run: Run; evaluation: Evaluation }>> {
  const found = await findRun(context, who, runId);
  if (!found.ok) return found;
  const feedback = { ratedBy: ownerOf(who), rating, ...(comment && { content: { comment } }) };
  const sent = await context.runs.send(found.value.id, { type: 'RateRun', feedback });
  if (!sent.ok) return sent;
  const run = sent.value.state;
  const evaluation = run.evaluations.get(evaluationKeyOf({ type: 'RunRated', ...feedback }));
  // It may have been erased meanwhile.
  return evaluation ? ok({ run, evaluation }) : runNotFound(runId);
}
