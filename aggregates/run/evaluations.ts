import { ok, type Result, refused } from '../refusal.ts';
import type { CommandOf } from './commands.ts';
import type { EvaluationEvent, Feedback, Score } from './evaluation-events.ts';
import type { RunEvent } from './events.ts';
import type { Run } from './state.ts';

const scoreKey = (evaluator: string, evalId?: string): string => JSON.stringify(['score', evaluator, evalId]);
const ratingKey = ({ ratedBy }: Feedback): string => JSON.stringify(['rating', ratedBy.id, ratedBy.tenant]);

export const evaluationKeyOf = (event: EvaluationEvent): string =>
  event.type === 'RunScored' ? scoreKey(event.evaluator, event.evalId) : ratingKey(event);

export function scoreOf(run: Run, evaluator: string, evalId?: string): Score | undefined {
  const latest = run.evaluations.get(scoreKey(evaluator, evalId))?.latest;
  return latest?.type === 'RunScored' ? latest : undefined;
}

export const evolveEvaluations = (run: Run, latest: EvaluationEvent & { at: string }): Run => ({
  ...run,
  evaluations: run.evaluations.update(evaluationKeyOf(latest), (earlier) => ({
    sequence: earlier?.sequence ?? run.evaluations.size + 1,
    createdAt: earlier?.createdAt ?? latest.at,
    latest,
  })),
});

/** An evaluator's first score stands, so that whoever scores a run again after a crash changes nothing. */
export const scoreRun = (run: Run, { at, score }: CommandOf<'ScoreRun'>): Result<RunEvent[]> =>
  ok(scoreOf(run, score.evaluator, score.evalId) ? [] : [{ type: 'RunScored', at, ...score }]);

/** A person's later rating replaces their earlier one. */
export function rateRun(run: Run, { at, feedback }: CommandOf<'RateRun'>): Result<RunEvent[]> {
  const earlier = run.evaluations.get(ratingKey(feedback))?.latest;
  const isRepeat =
    earlier?.type === 'RunRated' &&
    earlier.rating === feedback.rating &&
    earlier.content?.comment === feedback.content?.comment;
  return ok(isRepeat ? [] : [{ type: 'RunRated', at, ...feedback }]);
}

export const rateTooEarly = ({ id, status }: Run): Result<RunEvent[]> =>
  refused('RUN_INVALID_STATE', `Run ${id} is ${status}. Rate it once it has ended.`);
