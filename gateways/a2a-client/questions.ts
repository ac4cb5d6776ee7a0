import { type Task, TaskState } from '@a2a-js/sdk';
import type { PeerQuestion } from '../../aggregates/delegation/events.ts';
import { outboundMessageId } from '../../aggregates/delegation/outbound-ids.ts';
import type { Delegation } from '../../aggregates/delegation/state.ts';
import { carriedBy, Standing, type TaskQuestion } from '../a2a/extension.ts';
import { sha256 } from '../identity/hmac.ts';
import { resultOfMessage, wordsOf } from './parts.ts';

const PLAIN = 'plain_';

/** Whether it is one of any A2A agent's, which has no id at the peer and is answered by the parts of a message. */
export const isPlainQuestion = (id: string): boolean => id.startsWith(PLAIN);

function declared({ id, reason, message, tool, input, question, responseSchema, approverScope }: TaskQuestion) {
  const named = question ?? (reason === 'input_required' ? { name: 'question', reason } : undefined);
  return { id, reason, message, tool, input, question: named && { ...named, responseSchema }, approverScope };
}

function plain({ request, answersSent }: Delegation, { status }: Task): PeerQuestion {
  const { message, timestamp, state } = status ?? {};
  const needsAuth = state === TaskState.TASK_STATE_AUTH_REQUIRED;
  const words = wordsOf(message?.parts);
  const occurrence = message?.messageId || timestamp || answersSent;
  const sent = resultOfMessage(message);
  return {
    id: PLAIN + sha256(JSON.stringify([occurrence, words])).slice(0, 32),
    reason: 'input_required',
    message: words || `Agent ${request.route.agentCode} needs ${needsAuth ? 'authorization' : 'more input'}.`,
    input: typeof sent === 'string' ? undefined : sent,
    question: { name: request.route.agentCode, reason: needsAuth ? 'auth_required' : 'input_required' },
  };
}

/** What a task that is interrupted waits for. */
export function questionsOf(delegation: Delegation, task: Task): PeerQuestion[] {
  const own = Standing.safeParse(carriedBy(task.status?.message)).data?.questions;
  if (own?.length) return [...new Map(own.map((question) => [question.id, declared(question)])).values()];
  const question = plain(delegation, task);
  // A peer may hold the answer for a while before its status changes.
  const answerId = outboundMessageId(delegation.request, question.id);
  return task.history.some(({ messageId }) => messageId === answerId) ? [] : [question];
}
