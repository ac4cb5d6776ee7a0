import { sameJson } from '../json.ts';
import { ok, type Result, refused } from '../refusal.ts';
import { later } from '../run/step-events.ts';
import type { CommandOf, TaskReport } from './commands.ts';
import { nextExchange } from './due.ts';
import type { DelegationEvent } from './events.ts';
import { settled } from './lifecycle.ts';
import type { Delegation } from './state.ts';

type Decision = Result<DelegationEvent[]>;

const MINUTE_MS = 60_000;
const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 30_000;
/** A peer that cannot be reached this often in a row, which takes some three minutes, has not taken the task. */
const MAX_FAILED_SENDS = 14;
/** About an hour. */
const MAX_FAILED_CANCELS = 128;

const clamp = (value: number, least: number, most: number): number => Math.min(Math.max(value, least), most);

/** The pause grows with the time that the task has taken, so a week of waiting is some hundreds of polls. */
function pollDelayMs({ workingSince }: Delegation, isQuiet: boolean, at: string): number {
  const elapsedMs = Date.parse(at) - Date.parse(workingSince);
  return isQuiet ? clamp(3 * elapsedMs, 10_000, 60 * MINUTE_MS) : clamp(elapsedMs / 4, 100, 15 * MINUTE_MS);
}

export function beginExchange(
  delegation: Delegation,
  { at, number, workerId, from }: CommandOf<'BeginExchange'>,
): Decision {
  const kind = nextExchange(delegation);
  const isFree = number === delegation.exchanges + 1 && from === (delegation.exchange?.workerId ?? null);
  const isTooLate = kind !== 'cancel' && at >= delegation.request.expiresAt;
  return ok(kind && isFree && !isTooLate ? [{ type: 'ExchangeBegun', at, number, kind, workerId }] : []);
}

function accepted(
  delegation: Delegation,
  { taskId, contextId, pushes = false }: TaskReport,
  at: string,
): DelegationEvent[] {
  const isNews = taskId !== undefined && delegation.taskId === undefined;
  return isNews ? [{ type: 'DelegationAccepted', at, taskId, contextId, pushes }] : [];
}

function afterReport(delegation: Delegation, task: TaskReport, at: string): DelegationEvent[] {
  const { exchange, unsentAnswers, isStale } = delegation;
  const events = accepted(delegation, task, at);
  if (task.settlement) return [...events, settled(task.settlement, at)];
  const unsent = unsentAnswers.slice(exchange?.kind === 'answer' ? 1 : 0);
  // The peer cannot know yet of answers that are still to be sent.
  const questions = (task.questions ?? []).filter(({ id }) => !unsent.some(({ questionId }) => questionId === id));
  if (!sameJson(questions, [...delegation.questions]))
    events.push({ type: 'QuestionsChanged', at, content: { questions } });
  const isQuiet = (task.pushes ?? delegation.pushes) || questions.length > 0;
  const delayMs = isStale || unsent.length > 0 ? 0 : pollDelayMs(delegation, isQuiet, at);
  return [...events, { type: 'ExchangeEnded', at, nextAt: later(at, delayMs) }];
}

function backOff({ failures }: Delegation, error: string | undefined, afterMs: number, at: string): DelegationEvent {
  const delayMs = Math.max(Math.min(FIRST_RETRY_MS * 2 ** failures, MAX_RETRY_MS), Math.min(afterMs, 60 * MINUTE_MS));
  return {
    type: 'ExchangeEnded',
    at,
    nextAt: later(at, delayMs),
    failed: true,
    content: error === undefined ? undefined : { error },
  };
}

/** While the delegation is open. A task that was accepted is waited for through any outage, until its deadline. */
export function endExchange(delegation: Delegation, { at, number, result }: CommandOf<'EndExchange'>): Decision {
  const { exchange, exchanges, failures, request } = delegation;
  if (!exchange || number !== exchanges) {
    // From a worker that was taken for dead. That the task has ended is true whenever it was seen.
    return 'task' in result && result.task.settlement ? takeCallback(delegation, { at, task: result.task }) : ok([]);
  }
  if ('task' in result) return ok(afterReport(delegation, result.task, at));
  const { error, lasting, retryAfterMs = 0 } = result;
  const ended = backOff(delegation, error, retryAfterMs, at);
  if (!lasting && (exchange.kind !== 'send' || failures + 1 < MAX_FAILED_SENDS)) return ok([ended]);
  const message = `Agent ${request.route.agentCode}: ${error}`;
  return ok([ended, settled({ status: 'failed', error: { code: 'delegation_failed', message } }, at, true)]);
}

/** Once it is settled, all that matters of an exchange is whether the peer has stopped. */
export function endLateExchange(delegation: Delegation, { at, number, result }: CommandOf<'EndExchange'>): Decision {
  const { exchange, exchanges, failures, owesCancel } = delegation;
  if (!owesCancel) return ok([]);
  const events = 'task' in result ? accepted(delegation, result.task, at) : [];
  if (!exchange || number !== exchanges) return ok(events);
  if ('task' in result && (exchange.kind === 'cancel' || result.task.settlement)) {
    return ok([...events, { type: 'CancelEnded', at, delivered: true }]);
  }
  if ('task' in result || exchange.kind !== 'cancel') return ok([...events, { type: 'ExchangeEnded', at, nextAt: at }]);
  if (result.lasting || failures + 1 >= MAX_FAILED_CANCELS) return ok([{ type: 'CancelEnded', at, delivered: false }]);
  // What a peer says is text, and an erased delegation takes no more.
  return ok([backOff(delegation, delegation.marker ? undefined : result.error, result.retryAfterMs ?? 0, at)]);
}

const isOtherTask = ({ taskId }: Delegation, task: TaskReport): boolean =>
  taskId !== undefined && task.taskId !== taskId;

const otherTask = refused('DELEGATION_CONFLICT', 'The callback is for another task than the one that was accepted.');

/**
 * Callbacks can overtake each other, so only an end is believed as it stands. Any of them shows that the task exists,
 * which spares a second send if the answer to the first is lost.
 */
export function takeCallback(delegation: Delegation, { at, task }: Omit<CommandOf<'TakeCallback'>, 'type'>): Decision {
  if (isOtherTask(delegation, task)) return otherTask;
  const events = accepted(delegation, { ...task, pushes: true }, at);
  if (task.settlement) return ok([...events, settled(task.settlement, at)]);
  const mayBeNews = task.needsPoll || Boolean(task.questions?.length) || delegation.status === 'input_required';
  return ok(mayBeNews && !delegation.isStale ? [...events, { type: 'PollRequested', at }] : events);
}

/** An end that differs from the one that the peer itself gave is a conflict. Otherwise only the id of a task that must be stopped is news. */
export function takeLateCallback(delegation: Delegation, { at, task }: CommandOf<'TakeCallback'>): Decision {
  if (isOtherTask(delegation, task)) return otherTask;
  if (delegation.owesCancel) return ok(accepted(delegation, { ...task, pushes: true }, at));
  const differs = delegation.status === 'succeeded' && task.settlement && task.settlement.status !== 'succeeded';
  return differs ? refused('DELEGATION_CONFLICT', 'The task has already ended otherwise.') : ok([]);
}
