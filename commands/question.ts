import { type InputMessage, openingMessages } from '../aggregates/input.ts';
import type { Message } from '../aggregates/message.ts';
import type { Run } from '../aggregates/run/state.ts';
import { lastOfTurns } from '../aggregates/thread/deferred.ts';
import { gistOf, type Merge } from '../aggregates/thread/merge.ts';
import { lineBackFrom, type Thread } from '../aggregates/thread/state.ts';
import type { Context } from './context.ts';

function questionOf(run: Run, thread: Thread): Message | undefined {
  for (const { message } of lineBackFrom(thread, run.head)) if (message.role === 'user') return message;
  return openingMessages(run.id, run.input).at(-1);
}

/** Whether a history ends with the message that the run answers, which its client may have renamed. */
export function endsWithQuestionOf(run: Run, thread: Thread, history: readonly InputMessage[]): boolean {
  const question = questionOf(run, thread);
  const last = history.findLast(({ role }) => role === 'user');
  if (!question || !last || gistOf(last) !== gistOf(question)) return false;
  // A person may well say "yes" twice.
  return last.id === question.id || !history.some(({ id }) => id === question.id);
}

/**
 * Whether a history asks again what the thread's last run failed to answer. The new run then goes on from that run's
 * tool results: a branch would hide them from the model, which would act a second time.
 */
export async function retriesFailure(
  { runs }: Context,
  thread: Thread,
  history: readonly InputMessage[],
  merged: Merge,
): Promise<boolean> {
  const last = lastOfTurns(thread);
  if (!last || merged.fresh.length > 0 || thread.holder !== null) return false;
  const run = await runs.load(last.runId);
  return run.outcome?.status === 'failed' && endsWithQuestionOf(run, thread, history);
}
