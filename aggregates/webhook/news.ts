import { digest } from '../digest.ts';
import { needsPerson, openWaitsOf, type Run } from '../run/state.ts';

/** What whoever starts a task assumes, so it is news only after a question. */
export const WORKING = 'working';
export const ENDED = 'ended';

/**
 * Names how the run stands, as far as a webhook cares. A run that is being stopped has nothing to tell until it has.
 * `ENDED` comes with the outcome, two appends before the end, so that the claim to push it shares their commits.
 */
export function newsOf(run: Run): string | undefined {
  if (run.outcome) return ENDED;
  if (run.stop) return undefined;
  const questions = run.status === 'waiting_input' ? openWaitsOf(run).filter(needsPerson) : [];
  return questions.length === 0 ? WORKING : `asking ${digest(questions.map(({ id }) => id))}`;
}
