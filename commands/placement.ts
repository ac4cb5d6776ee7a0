import { type InputMessage, isConversation } from '../aggregates/input.ts';
import type { Json } from '../aggregates/json.ts';
import { invalid, ok, type Result, refused } from '../aggregates/refusal.ts';
import { lastOfTurns } from '../aggregates/thread/deferred.ts';
import { merge, type Placement } from '../aggregates/thread/merge.ts';
import type { Thread } from '../aggregates/thread/state.ts';
import type { Context } from './context.ts';
import { resolveRun } from './find.ts';
import { retriesFailure } from './question.ts';

export const emptyQuestion = invalid({ field: 'messages', reason: 'the last user message is empty' });

/** Where the input joins the thread, and what of it is new. */
export async function place(
  context: Context,
  thread: Thread,
  input: Json,
  history?: readonly InputMessage[],
): Promise<Result<{ input: Json; placement: Placement }>> {
  if (!history || !isConversation(input))
    return ok({ input, placement: { branchFrom: null, seen: thread.entries.size } });
  const merged = merge(thread, history);
  if (!merged.ok) return merged;
  const { asks, fresh, placement } = merged.value;
  if (await retriesFailure(context, thread, history, merged.value)) {
    return ok({ input: { ...input, messages: [] }, placement: { ...placement, branchFrom: null } });
  }
  if (!asks) return invalid({ field: 'messages', reason: 'must end with a user message to answer' });
  if (fresh.at(-1)?.content.length === 0) return emptyQuestion;
  return ok({ input: { ...input, messages: fresh } as Json, placement });
}

export async function branchPoint(
  context: Context,
  thread: Thread,
  parentRunId: string,
): Promise<Result<number | null>> {
  const parent = await resolveRun(context, parentRunId);
  const turn = parent && thread.turns.get(parent.id);
  if (!turn) {
    return refused('PARENT_RUN_THREAD_MISMATCH', `parentRunId: ${parentRunId} is not a run of this thread.`);
  }
  return ok(turn.status === 'ended' && turn.head !== (lastOfTurns(thread)?.sequence ?? 0) ? turn.head : null);
}
