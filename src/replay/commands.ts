import type { PeerQuestion } from '../../aggregates/delegation/events.ts';
import type { Settlement } from '../../aggregates/delegation/state.ts';
import type { Answer, OuterCommand, StepOutcome } from '../../aggregates/run/commands.ts';
import type { EventOf, RunEvent } from '../../aggregates/run/events.ts';
import { openWaitsOf, type Run, type Step } from '../../aggregates/run/state.ts';

// What came from outside a run, read back from its events as the commands that brought it. `index` is the first event
// of such a command's append, and `run` is the replayed run just before.

/** The events from `index` on that one decision may have made. */
function* decisionAt(events: readonly RunEvent[], index: number): Generator<RunEvent> {
  for (let at = index, event = events[at]; event && event.at === events[index]?.at; event = events[++at]) yield event;
}

export function creationOf(events: readonly RunEvent[], created: EventOf<'RunCreated'>): OuterCommand {
  const { type: _type, at: _at, principal, content, ...origin } = created;
  const { attributes, ...given } = content;
  const wait = origin.deferredFrom && events.find((event) => event.type === 'WaitOpened');
  const approval = wait && { input: wait.content?.input ?? null, message: wait.content?.message ?? '' };
  return { type: 'CreateRun', origin, principal: { ...principal, attributes }, ...given, approval };
}

const pauseAfter = ({ at }: RunEvent, wait: RunEvent | undefined): number | undefined =>
  wait?.type === 'WaitOpened' && wait.expiresAt ? Date.parse(wait.expiresAt) - Date.parse(at) : undefined;

export function outcomeAt(events: readonly RunEvent[], index: number, { kind }: Step): StepOutcome | undefined {
  const [before, event, after] = [events[index - 1], events[index], events[index + 1]];
  if (event?.type === 'AttemptEnded') {
    const { status, errorCode: code, content, modelCall, fallback } = event;
    const retry = kind === 'model' ? event.retry : { afterMs: pauseAfter(event, after) };
    const error = { code, message: content.error };
    return { status: status === 'failed' ? status : 'unknown', error, modelCall, fallback, retry };
  }
  if (event?.type !== 'StepEnded') return undefined;
  const { status, errorCode, modelCall, tries, content: { output, parts, error = '' } = {} } = event;
  if (status === 'refused' || status === 'skipped' || status === 'deferred') return undefined;
  const stateChanges = before?.type === 'StateMerged' ? before.content.changes : undefined;
  return {
    status,
    output,
    parts,
    error: errorCode && { code: errorCode, message: error },
    modelCall,
    tries,
    stateChanges,
  };
}

/** Whoever answered was allowed to, and only their id is on record. */
function answersAt(run: Run, events: readonly RunEvent[], index: number, id: string): OuterCommand {
  const answers: Answer[] = [];
  let state: Run['sharedState'];
  for (const event of decisionAt(events, index)) {
    if (event.type === 'StateReplaced') state = event.content.state;
    if (event.type === 'StepEnded' || event.type === 'AnswerRelayed') continue;
    if (event.type !== 'WaitEnded' || event.answeredBy !== id || !run.openWaits.has(event.waitId)) break;
    const { waitId, resolution, messageId, content } = event;
    answers.push({ waitId, resolution: resolution as Answer['resolution'], messageId, payload: content?.payload });
  }
  return { type: 'EndWaits', by: { id, roles: ['admin'], scopes: ['*'], attributes: {} }, answers, state };
}

function settlementAt(run: Run, events: readonly RunEvent[], index: number, delegationId: string): Settlement {
  const [path] = run.delegating.open.get(delegationId)?.paths ?? [];
  for (const event of decisionAt(events, index)) {
    if (event.type !== 'StepEnded' || event.path !== path) continue;
    const { status, errorCode: code, content } = event;
    if (!code) return { status: 'succeeded', output: content?.output };
    return { status: status === 'cancelled' ? status : 'failed', error: { code, message: content?.error ?? '' } };
  }
  // No step waited for it any more.
  return { status: 'succeeded' };
}

/** Those that were open, without those that the report withdrew, and with those that it brought. */
function questionsAt(run: Run, events: readonly RunEvent[], index: number, delegationId: string): PeerQuestion[] {
  const questions = new Map<string, PeerQuestion>();
  for (const { id, relayed } of openWaitsOf(run)) {
    if (relayed?.delegationId === delegationId) questions.set(id, { id: relayed.questionId, reason: 'input_required' });
  }
  let input: PeerQuestion['input'];
  for (const event of decisionAt(events, index + 1)) {
    if (event.type === 'WaitEnded' && event.resolution === 'abandoned') questions.delete(event.waitId);
    else if (event.type === 'StepScheduled' && event.kind === 'question') input = event.content?.input;
    else if (event.type === 'WaitOpened' && event.content?.relayed?.delegationId === delegationId) {
      const { message, question, relayed } = event.content;
      const { reason, approverScope } = event as Pick<PeerQuestion, 'reason' | 'approverScope'>;
      questions.set(event.waitId, {
        id: relayed.questionId,
        tool: relayed.tool,
        reason,
        message,
        input,
        question,
        approverScope,
      });
    } else if (event.type !== 'StepStarted' && event.type !== 'StepEnded') break;
  }
  return [...questions.values()];
}

export const fenceOf = ({ workerId, attempt }: Run): { workerId: string; claim: number } => ({
  workerId: workerId ?? '',
  claim: attempt,
});

/** The command behind an event that is neither a verdict nor an outcome, unless the replayed run has had it already. */
export function commandAt(run: Run, events: readonly RunEvent[], index: number): OuterCommand | undefined {
  const event = events[index];
  switch (event?.type) {
    case 'TurnTaken': {
      const { threadVersion, head, unknownCalls = {}, pendingCalls, content } = event;
      return { type: 'TakeTurn', threadVersion, head, unknownCalls, pendingCalls, state: content?.state };
    }
    case 'RunClaimed':
      return { type: 'ClaimRun', workerId: event.workerId, claim: run.attempt + 1, from: run.workerId };
    case 'AttemptEnded':
    case 'RunReleased':
      return { type: 'ReleaseRun', ...fenceOf(run) };
    case 'WaitEnded':
      if (!run.openWaits.has(event.waitId)) return undefined;
      return event.answeredBy === undefined
        ? { type: 'EndWaits', answers: [] }
        : answersAt(run, events, index, event.answeredBy);
    case 'StepStopRequested':
      return { type: 'EndWaits', answers: [] };
    case 'StopRequested': {
      const { status, errorCode: code, requestedBy, content } = event;
      return { type: 'StopRun', status, error: { code, message: content.error }, requestedBy };
    }
    case 'DelegationReported': {
      const { delegationId, revision, taskId, settled } = event;
      const settlement = settled && settlementAt(run, events, index, delegationId);
      const questions = settled ? [] : questionsAt(run, events, index, delegationId);
      return { type: 'ReportDelegation', delegationId, revision, taskId, questions, settlement };
    }
    case 'SpendingReported': {
      const { delegationId, childVersion, spent, isFinal } = event;
      return { type: 'ReportSpending', delegationId, report: { childVersion, spent, isFinal } };
    }
    case 'ErrandsDone':
      return { type: 'RecordErrands', numbers: event.numbers };
    case 'CallsHandedOver':
      return { type: 'RecordHandOver', runIds: event.runIds };
    case 'RunProceeded':
      return { type: 'ProceedRun' };
    case 'RunEnded':
      return run.endedAt === undefined ? { type: 'EndRun' } : undefined;
    default:
      return undefined;
  }
}
