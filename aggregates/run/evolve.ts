import { extended, isJsonObject, sizeOf } from '../json.ts';
import { unknownEvent } from '../stored-event.ts';
import { changed } from './changed.ts';
import { deferCall } from './deferring/hand-over.ts';
import { cancelDelegations, evolveDelegating, leaveDelegation } from './delegating/evolve.ts';
import { takeSpending } from './delegating/spending.ts';
import { erasedRun } from './erasure.ts';
import { evolveEvaluations } from './evaluations.ts';
import type { EventOf, RunEvent } from './events.ts';
import { endAttempt, endStep, endWait, openWait, recordLateOutcome, scheduleStep, startStep } from './evolve-steps.ts';
import { closeFrame, openRoot, requestStop, takeEdges } from './frames.ts';
import { evolveHooks } from './hooks.ts';
import { inheritStep } from './inheriting/heirlooms.ts';
import { heritageOf } from './inheriting/heritage.ts';
import { ROOT, type Run, stepAt } from './state.ts';

function create(run: Run, event: EventOf<'RunCreated'>): Run {
  const { type: _type, at, principal, content, ...origin } = event;
  const turn = origin.deferredFrom ? 'aside' : origin.threadId === undefined ? 'none' : 'wanted';
  return changed(turn === 'wanted' ? run : openRoot(run), {
    id: origin.runId,
    status: 'queued',
    origin,
    principal: extended(principal, { attributes: content.attributes }),
    input: content.input,
    flowInput: content.flowInput === undefined ? content.input : content.flowInput,
    client: content.client,
    heritage: content.bequest && heritageOf(content.bequest),
    head: origin.history?.head ?? 0,
    sharedState: content.client.state,
    createdAt: at,
    turn,
    unknownCalls: origin.deferredFrom?.unknownCalls ?? content.bequest?.unknownCalls ?? run.unknownCalls,
  });
}

function conclude(run: Run, { status, errorCode, outputFrom, content }: EventOf<'RunConcluded'>): Run {
  const output = outputFrom === undefined ? content?.output : stepAt(run, outputFrom).output;
  const error = errorCode && { code: errorCode, message: content?.error ?? '' };
  return changed(closeFrame(run, ROOT), {
    status: 'running',
    workerId: null,
    hasYielded: false,
    outcome: { status, output, error },
  });
}

// A plain reducer, because folding through XState is about 60 times slower.
export function evolve(before: Run, event: RunEvent): Run {
  if (event.type === 'LateOutcomeRecorded') return recordLateOutcome({ ...before, version: before.version + 1 }, event);
  const size = before.size + ('path' in event && 'content' in event ? sizeOf(event.content) : 0);
  const run = changed(before, { version: before.version + 1, updatedAt: event.at, size });
  switch (event.type) {
    case 'RunCreated':
      return create(run, event);
    case 'RunAliased':
      return {
        ...run,
        id: event.runId,
        status: 'alias',
        aliasOf: event.aliasOf,
        principal: { ...run.principal, ...event.owner },
      };
    case 'TurnAwaited':
      return { ...run, turn: 'awaited' };
    case 'TurnOffered':
      return { ...run, turn: 'wanted', wasOffered: true };
    case 'TurnTaken':
      return {
        ...openRoot(run),
        turn: 'held',
        head: event.head,
        unknownCalls: event.unknownCalls ?? {},
        pendingCalls: event.pendingCalls ?? run.pendingCalls,
        sharedState: event.content ? event.content.state : run.sharedState,
      };
    case 'RunClaimed':
      return changed(run, {
        status: 'running',
        claimedBy: event.workerId,
        workerId: event.workerId,
        attempt: event.attempt,
        crashes: run.workerId === null ? run.crashes : run.crashes + 1,
        startedAt: run.startedAt ?? event.at,
      });
    case 'RunReleased':
    case 'RunWoken':
      return { ...run, status: 'queued', workerId: null };
    case 'RunSuspended':
      return { ...run, status: event.status, workerId: null };
    case 'StepScheduled':
      return scheduleStep(run, event);
    case 'StepInherited':
      return inheritStep(run, event);
    case 'StepStarted':
      return startStep(run, event);
    case 'AttemptEnded':
      return endAttempt(run, event);
    case 'StepEnded':
      return endStep(run.delegating.open.isEmpty() ? run : leaveDelegation(run, event), event);
    case 'EdgesTaken':
      return takeEdges(run, event);
    case 'StepStopRequested':
      return requestStop(run, event);
    case 'RunYielded':
    case 'RunProceeded':
      return { ...run, hasYielded: event.type === 'RunYielded' };
    case 'WaitOpened':
      return openWait(run, event);
    case 'WaitEnded':
      return endWait(run, event);
    case 'PlanRecorded':
      return { ...run, plan: event.content.steps };
    case 'StepDelegated':
    case 'DelegationJoined':
    case 'DelegationReported':
    case 'AnswerRelayed':
    case 'ErrandsDone':
      return evolveDelegating(run, event);
    case 'SpendingReported':
      return takeSpending({ ...run, updatedAt: before.updatedAt }, event);
    case 'CallDeferred':
      return deferCall(run, event);
    case 'CallsHandedOver':
      return { ...run, toHandOver: run.toHandOver.filter(({ runId }) => !event.runIds.includes(runId)) };
    case 'HooksAttached':
    case 'HooksOwed':
    case 'HookStarted':
    case 'HookEnded':
      return evolveHooks({ ...run, updatedAt: before.updatedAt }, event);
    case 'RunScored':
    case 'RunRated':
      return evolveEvaluations({ ...run, updatedAt: before.updatedAt }, event);
    case 'StateMerged':
      return {
        ...run,
        sharedState: { ...(isJsonObject(run.sharedState) && run.sharedState), ...event.content.changes },
      };
    case 'StateReplaced':
      return { ...run, sharedState: event.content.state };
    case 'StopRequested':
      return {
        ...cancelDelegations(run, event.content.error),
        stop: { status: event.status, error: { code: event.errorCode, message: event.content.error } },
      };
    case 'RunConcluded':
      return conclude(run, event);
    case 'RunEnded':
      return changed(run, { status: event.status, endedAt: event.at });
    case 'RunErasureRequested':
      return { ...run, erasedAt: event.at };
    case 'RunErased':
      return erasedRun(event);
    case 'RunPurged':
      return { ...run, updatedAt: before.updatedAt, marker: run.marker && { ...run.marker, purged: true } };
    default:
      return unknownEvent(event);
  }
}
