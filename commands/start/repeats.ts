import { isDeepStrictEqual } from 'node:util';
import { digest } from '../../aggregates/digest.ts';
import { type ClientInput, type InputMessage, openingMessages } from '../../aggregates/input.ts';
import { isOwner, type Principal } from '../../aggregates/principal.ts';
import { ok, type Result } from '../../aggregates/refusal.ts';
import { idTaken } from '../../aggregates/run/lifecycle.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { gistOf, merge } from '../../aggregates/thread/merge.ts';
import type { Thread } from '../../aggregates/thread/state.ts';
import { endsWithQuestionOf } from '../question.ts';
import type { Started } from './record.ts';
import type { StartRequest } from './request.ts';

/**
 * A client that comes back holds more than it first sent: the reply so far, the changed state, perhaps the history.
 * So the digest covers only the message being answered, and `isRepeat` looks at the rest.
 */
export function digestOf(request: StartRequest, client: ClientInput, history?: readonly InputMessage[]): string {
  const { agentCode, workflowVersion, threadId, parentRunId, provider, model } = request;
  const asked = history ? history.findLast(({ role }) => role === 'user')?.content : request.input;
  return digest({
    agentCode,
    workflowVersion,
    threadId,
    parentRunId,
    provider,
    model,
    asked,
    client: { ...client, state: undefined },
  });
}

export function isRepeat(
  run: Run,
  thread: Thread,
  { client }: StartRequest,
  history?: readonly InputMessage[],
): boolean {
  const stateChanged = !isDeepStrictEqual(run.sharedState, run.client.state);
  if (!stateChanged && client?.state !== undefined && !isDeepStrictEqual(client.state, run.sharedState)) return false;
  if (!history) return true;
  const merged = merge(thread, history);
  if (!merged.ok) return false;
  const { fresh } = merged.value;
  if (fresh.length > 0 && !endsWithQuestionOf(run, thread, history)) return false;
  const recorded = new Set(openingMessages(run.id, run.input).map(gistOf));
  return fresh.slice(0, -1).every((message) => recorded.has(gistOf(message)));
}

export const repeatOf = (earlier: Run, who: Principal, requestDigest: string): Result<Started> =>
  isOwner(who, earlier.principal) && earlier.origin.requestDigest === requestDigest
    ? ok({ run: earlier, created: false })
    : idTaken(earlier.id);
