import { ok, type Result } from '../refusal.ts';
import type { DomainEvent } from '../stored-event.ts';
import type { CommandOf } from './commands.ts';
import type { DelegationEvent } from './events.ts';
import { type Delegation, evolve, type Settlement } from './state.ts';

type Decision = Result<DelegationEvent[]>;

export const isMarker = ({ type }: DomainEvent): boolean =>
  type === ('DelegationErased' satisfies DelegationEvent['type']);

export const settled = ({ status, output, error }: Settlement, at: string, owesCancel = false): DelegationEvent => ({
  type: 'DelegationSettled',
  at,
  status,
  errorCode: error?.code,
  ...(owesCancel && { owesCancel }),
  content: { output, error: error?.message },
});

export function requestDelegation(
  _new: Delegation,
  { at, request, principal, input }: CommandOf<'RequestDelegation'>,
): Decision {
  const { attributes, ...identity } = principal;
  return ok([{ type: 'DelegationRequested', at, ...request, principal: identity, content: { input, attributes } }]);
}

export function takeAnswer(
  { questions }: Delegation,
  { at, answer: { payload, ...facts } }: CommandOf<'TakeAnswer'>,
): Decision {
  const isOpen = questions.some(({ id }) => id === facts.questionId);
  return ok(isOpen ? [{ type: 'AnswerTaken', at, ...facts, content: { payload } }] : []);
}

const cancelled = ({ exchanges }: Delegation, message: string, at: string): DelegationEvent =>
  settled({ status: 'cancelled', error: { code: 'cancelled', message } }, at, exchanges > 0);

export const cancelDelegation = (delegation: Delegation, { at, reason }: CommandOf<'CancelDelegation'>): Decision =>
  ok([cancelled(delegation, reason, at)]);

export function expireDelegation(
  { request, exchanges, lastError }: Delegation,
  { at }: CommandOf<'ExpireDelegation'>,
): Decision {
  if (at < request.expiresAt) return ok([]);
  const why = lastError === undefined ? '' : ` The last request to it failed: ${lastError}`;
  const limit = "the step's timeoutMs or deadline_ms, by default LIMIT_DELEGATION_TIMEOUT_MS";
  const message = `Agent ${request.route.agentCode} did not finish by ${request.expiresAt} (${limit}).${why}`;
  return ok([settled({ status: 'timed_out', error: { code: 'timeout', message } }, at, exchanges > 0)]);
}

export const recordInformed = (
  { informed, revision: latest }: Delegation,
  { at, revision }: CommandOf<'RecordInformed'>,
): Decision => ok(informed < revision && revision <= latest ? [{ type: 'ParentInformed', at, revision }] : []);

/** Facts are named one by one, so that a new one is not kept by accident. */
export function eraseDelegation(before: Delegation, { at }: CommandOf<'EraseDelegation'>): Decision {
  if (before.marker) return ok([]);
  const ending = before.settlement ? [] : [cancelled(before, 'The run was erased.', at)];
  const { version, request, principal, settlement, taskId, exchanges, owesCancel, createdAt, acceptedAt, settledAt } =
    ending.reduce(evolve, before);
  const { attributes: _erased, ...identity } = principal;
  return ok([
    ...ending,
    {
      type: 'DelegationErased',
      at,
      version: version + 1,
      request,
      principal: identity,
      status: settlement?.status ?? 'cancelled',
      errorCode: settlement?.error?.code,
      taskId,
      exchanges,
      owesCancel,
      times: { createdAt, acceptedAt, settledAt },
    },
  ]);
}

export const recordPurge = ({ marker }: Delegation, { at }: CommandOf<'RecordPurge'>): Decision =>
  ok(marker && !marker.purged ? [{ type: 'DelegationPurged', at }] : []);
