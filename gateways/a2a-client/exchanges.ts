import type { TaskReport } from '../../aggregates/delegation/commands.ts';
import type { ExchangeKind } from '../../aggregates/delegation/events.ts';
import { chosenContextId, chosenTaskId } from '../../aggregates/delegation/outbound-ids.ts';
import type { Delegation } from '../../aggregates/delegation/state.ts';
import { callbackTarget } from './callback-target.ts';
import type { ClientDependencies } from './dependencies.ts';
import { garbage, hasFailedAs, PeerFailure } from './failure.ts';
import { answerMessage, openingMessage } from './messages.ts';
import type { Peer } from './peer.ts';
import { isPlainQuestion } from './questions.ts';
import { isMessage, reasonOf, reportOf } from './task-report.ts';

export type Exchange = { dependencies: ClientDependencies; delegation: Delegation; peer: Peer };

/** A send that was given up may still arrive, so a cancel looks for its task more than once. */
const LOOKS_FOR_A_LOST_TASK = 3;

const choosesTaskId = ({ peer }: Exchange): boolean => peer.offer.hasExtension && peer.signs;

async function poll({ dependencies, delegation, peer }: Exchange, id = delegation.taskId ?? ''): Promise<TaskReport> {
  const task = await peer.getTask(id);
  if (task.id !== id) throw garbage('it is not the task that was asked for.');
  return reportOf(dependencies, delegation, task);
}

/** The task that an earlier send started, whose answer was lost. Not every peer can list. */
async function findLostTask({ delegation, peer }: Exchange): Promise<string | undefined> {
  try {
    return (await peer.tasksIn(chosenContextId(delegation.request)))[0];
  } catch (error) {
    if (hasFailedAs(error, 'outage')) throw error;
    return undefined;
  }
}

async function send(exchange: Exchange): Promise<TaskReport> {
  const { dependencies, delegation, peer } = exchange;
  const { request } = delegation;
  const taskId = choosesTaskId(exchange) ? chosenTaskId(request) : undefined;
  const lost = taskId === undefined && delegation.exchanges > 1 ? await findLostTask(exchange) : undefined;
  if (lost !== undefined) return poll(exchange, lost);

  const attempt = async (contextId?: string, target?: object): Promise<TaskReport> => {
    const message = { ...openingMessage(delegation, peer), taskId, contextId };
    const reply = await peer.sendMessage(message, target && { ...target, taskId });
    return { ...reportOf(dependencies, delegation, reply), pushes: target !== undefined };
  };
  const contextId = taskId === undefined ? chosenContextId(request) : undefined;
  const target = peer.offer.canPush ? callbackTarget(dependencies, request, peer.signs) : undefined;
  // A peer may refuse a callback URL or a caller's context id. A refusal starts no task, so it is asked without them.
  const plainer = [
    ...(target ? [() => attempt(contextId)] : []),
    ...(contextId && !peer.offer.hasExtension ? [() => attempt()] : []),
  ];
  return plainer.reduce(
    (tried, next) => tried.catch((error: unknown) => (hasFailedAs(error, 'refused') ? next() : Promise.reject(error))),
    attempt(contextId, target),
  );
}

async function answer(exchange: Exchange): Promise<TaskReport> {
  const { dependencies, delegation, peer } = exchange;
  const [given] = delegation.unsentAnswers;
  if (!given) return poll(exchange);
  const isAnswered = ({ id }: { id: string }): boolean => id === given.questionId;
  if (isPlainQuestion(given.questionId)) {
    // The peer would take it for the answer to whatever it asks now.
    const before = await poll(exchange);
    if (!before.questions?.some(isAnswered)) return before;
  }
  try {
    const reply = await peer.sendMessage(answerMessage(delegation, given, peer));
    const report = isMessage(reply) ? await poll(exchange) : reportOf(dependencies, delegation, reply);
    return { ...report, questions: report.questions?.filter((question) => !isAnswered(question)) };
  } catch (error) {
    if (!hasFailedAs(error, 'refused', 'setup')) throw error;
    // If the question still stands, the person is asked again, and told why.
    const report = await poll(exchange);
    const note = `The last answer was not taken. ${reasonOf(dependencies, error.message)}`;
    const questions = report.questions?.map((question) =>
      isAnswered(question) ? { ...question, message: [question.message, note].filter(Boolean).join('\n') } : question,
    );
    return { ...report, questions };
  }
}

/** It never sends the opening message, so it cannot start what it is meant to stop. */
async function cancel(exchange: Exchange): Promise<TaskReport> {
  const { delegation, peer } = exchange;
  const { request, taskId, failures } = delegation;
  const id = taskId ?? (choosesTaskId(exchange) ? chosenTaskId(request) : await findLostTask(exchange));
  try {
    if (id !== undefined) return await peer.cancelTask(id).then(() => ({ taskId: id }));
  } catch (error) {
    // A task that has ended cannot be cancelled, and need not be.
    if (hasFailedAs(error, 'refused') && (await poll(exchange, id)).settlement) return { taskId: id };
    if (!hasFailedAs(error, 'unknown_task')) throw error;
    if (taskId !== undefined) return {};
  }
  const kind = failures + 1 < LOOKS_FOR_A_LOST_TASK ? 'outage' : 'unknown_task';
  throw new PeerFailure(kind, 'No task was found to cancel.');
}

export const EXCHANGES: Record<ExchangeKind, (exchange: Exchange) => Promise<TaskReport>> = {
  send,
  answer,
  poll,
  cancel,
};
