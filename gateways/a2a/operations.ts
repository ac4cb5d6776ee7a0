import {
  AgentCard,
  type CancelTaskRequest,
  type GetTaskRequest,
  type SendMessageRequest,
  type SubscribeToTaskRequest,
  Task,
} from '@a2a-js/sdk';
import { TaskNotCancelableError, UnsupportedOperationError } from '@a2a-js/sdk/errors';
import { hasEnded, isAtRest } from '../../aggregates/run/state.ts';
import { cancelRun } from '../../commands/cancel-run.ts';
import { awaitRun, runNotFound } from '../../commands/find.ts';
import { findPublished } from '../../commands/tasks/published.ts';
import type { Call } from './call.ts';
import { agentUrlOf, cardOf } from './card.ts';
import { errorOf, orThrow } from './errors.ts';
import { receive } from './send.ts';
import { taskNamed } from './task-named.ts';
import { taskOf } from './task-view.ts';
import { subscriptionTo, type Updates, updatesOf } from './updates.ts';

export async function sendMessage(call: Call, request: SendMessageRequest): Promise<Task> {
  const { returnImmediately = false, historyLength } = request.configuration ?? {};
  const received = await receive(call, request, !returnImmediately);
  const { dependencies, signal } = call;
  const run = returnImmediately ? received : await awaitRun(dependencies.context, received.id, isAtRest, { signal });
  if (run.erasedAt !== undefined) throw errorOf(runNotFound(run.id).refusal);
  return Task.fromJSON(taskOf(run, historyLength));
}

export const streamMessage = async (call: Call, request: SendMessageRequest): Promise<Updates> =>
  updatesOf(call, await receive(call, request, true), request.configuration?.historyLength);

export const getTask = async (call: Call, { id, historyLength }: GetTaskRequest): Promise<Task> =>
  Task.fromJSON(taskOf(await taskNamed(call, id), historyLength));

export async function cancelTask(call: Call, { id }: CancelTaskRequest): Promise<Task> {
  const task = await taskNamed(call, id);
  const run = orThrow(await cancelRun(call.dependencies.context, task.principal, task.id));
  if (hasEnded(run) && run.status !== 'cancelled') throw new TaskNotCancelableError(`Task ${id} has already ended.`);
  return Task.fromJSON(taskOf(run));
}

export async function subscribe(call: Call, { id }: SubscribeToTaskRequest): Promise<Updates> {
  const run = await taskNamed(call, id);
  if (hasEnded(run)) throw new UnsupportedOperationError(`Task ${id} has ended. Get it to see how.`);
  return subscriptionTo(call, run);
}

export async function getExtendedCard({ dependencies, agentCode, caller, res }: Call): Promise<AgentCard> {
  const agent = orThrow(await findPublished(dependencies.context, agentCode, caller.principal));
  return AgentCard.fromJSON(cardOf(agent, agentUrlOf(res.req), agent.scopes));
}
