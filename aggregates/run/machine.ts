import { setup } from 'xstate';
import { repeat, transitionsOf } from '../machine.ts';
import { ok, type Result, refused } from '../refusal.ts';
import { endWaits } from './answers.ts';
import type { CommandOf, RunCommand } from './commands.ts';
import { recordHandOver } from './deferring/hand-over.ts';
import { recordErrands, reportDelegation } from './delegating/reports.ts';
import { reportSpending } from './delegating/spending.ts';
import { expireRun, markErased, recordPurge, requestErasure } from './erasure.ts';
import { rateRun, rateTooEarly, scoreRun } from './evaluations.ts';
import type { EndStatus, RunEvent, WaitingStatus } from './events.ts';
import { endHook, startHook } from './hooks.ts';
import {
  aliasAgain,
  aliasRun,
  awaitTurn,
  concludeRun,
  createAgain,
  createRun,
  offerTurn,
  proceedRun,
  stopRun,
  takeTurn,
} from './lifecycle.ts';
import { initial, type Run } from './state.ts';
import { claimRun, releaseRun, reportOutcome, reviewStep } from './work.ts';

const by = transitionsOf<Run, RunCommand, RunEvent>();

const wrongStatus = (run: Run, { type }: RunCommand): Result<never> =>
  run.status === 'new' || run.status === 'alias'
    ? refused('RUN_NOT_FOUND', 'There is no such run. Check the id.')
    : refused('RUN_INVALID_STATE', `Run ${run.id} cannot take ${type} while it is ${run.status}.`);

const suspendAs = (status: WaitingStatus) => ({
  ...by<CommandOf<'SuspendRun'>>((_run, { at }) => ok([{ type: 'RunSuspended', at, status }]))[0],
  guard: ({ event }: { event: CommandOf<'SuspendRun'> }) => event.status === status,
  target: status,
});

const endAs = (status: EndStatus) => ({
  ...by<CommandOf<'EndRun'>>((_run, { at }) => ok([{ type: 'RunEnded', at, status }]))[0],
  guard: ({ context }: { context: Run }) => context.outcome?.status === status,
  target: status,
});

/** In every status these are repeats, late arrivals or answers, and leave the status alone. */
const created = {
  CreateRun: by(createAgain),
  AliasRun: by(aliasAgain),
  AwaitTurn: by<CommandOf<'AwaitTurn'>>(repeat),
  OfferTurn: by<CommandOf<'OfferTurn'>>(repeat),
  TakeTurn: by<CommandOf<'TakeTurn'>>(repeat),
  ClaimRun: by(claimRun),
  ReleaseRun: by(releaseRun),
  ReviewStep: by(reviewStep),
  ReportOutcome: by(reportOutcome),
  EndWaits: by(endWaits),
  StopRun: by(stopRun),
  ReportDelegation: by(reportDelegation),
  ReportSpending: by(reportSpending),
  RecordErrands: by(recordErrands),
  RecordHandOver: by(recordHandOver),
  StartHook: by(startHook),
  EndHook: by(endHook),
  ProceedRun: by(proceedRun),
  ExpireRun: by<CommandOf<'ExpireRun'>>(repeat),
};

const unfinished = {
  ...created,
  SuspendRun: [suspendAs('waiting_input'), suspendAs('waiting_external')],
  YieldRun: by<CommandOf<'YieldRun'>>((_run, { at }) => ok([{ type: 'RunYielded', at }])),
  ConcludeRun: by(concludeRun, 'running'),
  EraseRun: by(requestErasure),
  RateRun: by<CommandOf<'RateRun'>>(rateTooEarly),
};

const waiting = {
  ...unfinished,
  WakeRun: by<CommandOf<'WakeRun'>>((_run, { at }) => ok([{ type: 'RunWoken', at }]), 'queued'),
};

const ended = {
  ...created,
  EndRun: by<CommandOf<'EndRun'>>(repeat),
  EraseRun: by<CommandOf<'EraseRun'>>(markErased, 'erased'),
  ExpireRun: by(expireRun, 'erased'),
  ScoreRun: by(scoreRun),
  RateRun: by(rateRun),
};

/** It has no step, wait or claim left, so a late outcome or answer finds nothing to be recorded against. */
const erased = {
  ...created,
  EndRun: by<CommandOf<'EndRun'>>(repeat),
  ClaimRun: by<CommandOf<'ClaimRun'>>(repeat),
  EraseRun: by<CommandOf<'EraseRun'>>(repeat),
  RecordPurge: by(recordPurge),
  ScoreRun: by<CommandOf<'ScoreRun'>>(repeat),
  RateRun: by<CommandOf<'RateRun'>>(repeat),
};

export const machine = setup({
  types: {} as { context: Run; events: RunCommand; emitted: RunEvent },
}).createMachine({
  context: initial,
  initial: 'new',
  // XState ignores an unhandled command, which would pass for a repeat.
  on: { '*': by(wrongStatus) },
  states: {
    new: { on: { CreateRun: by(createRun, 'queued'), AliasRun: by(aliasRun, 'alias') } },
    alias: { on: { CreateRun: by(createAgain), AliasRun: by(aliasAgain) } },
    queued: {
      on: {
        ...unfinished,
        AwaitTurn: by(awaitTurn),
        OfferTurn: by(offerTurn),
        TakeTurn: by(takeTurn),
        ClaimRun: by(claimRun, 'running'),
      },
    },
    running: {
      on: {
        ...unfinished,
        ReleaseRun: by(releaseRun, 'queued'),
        EndRun: [endAs('success'), endAs('failed'), endAs('cancelled')],
      },
    },
    waiting_input: { on: waiting },
    waiting_external: { on: waiting },
    success: { on: ended },
    failed: { on: ended },
    cancelled: { on: ended },
    erased: { on: erased },
  },
});
