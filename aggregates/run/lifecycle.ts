import { isOwner } from '../principal.ts';
import { ok, type Result, refused } from '../refusal.ts';
import type { CommandOf } from './commands.ts';
import { askApproval } from './deferring/hand-over.ts';
import type { RunEvent } from './events.ts';
import type { Run } from './state.ts';

type Decision = Result<RunEvent[]>;

export const idTaken = (runId: string): Result<never> =>
  refused('RUN_ALREADY_EXISTS', `The run id ${runId} is taken by another request. Choose a new one.`);

export function createRun(_run: Run, command: CommandOf<'CreateRun'>): Decision {
  const { at, origin, principal, input, flowInput, client, definition, approval, bequest } = command;
  const { attributes, ...facts } = principal;
  const content = { input, flowInput, client, attributes, ...(bequest && { bequest }) };
  return ok([
    { type: 'RunCreated', at, ...origin, principal: facts, content },
    ...(approval ? askApproval(origin.runId, definition, approval, at) : []),
  ]);
}

export const createAgain = (run: Run, { origin, principal }: CommandOf<'CreateRun'>): Decision =>
  isOwner(principal, run.principal) && origin.requestDigest === run.origin.requestDigest ? ok([]) : idTaken(run.id);

export const aliasRun = (_run: Run, { at, runId, aliasOf, owner }: CommandOf<'AliasRun'>): Decision =>
  ok([{ type: 'RunAliased', at, runId, aliasOf, owner }]);

export const aliasAgain = (run: Run, { aliasOf }: CommandOf<'AliasRun'>): Decision =>
  run.aliasOf === aliasOf ? ok([]) : idTaken(run.id);

const lacksTurn = ({ turn }: Run): boolean => turn === 'wanted' || turn === 'awaited';

export const awaitTurn = (run: Run, { at }: CommandOf<'AwaitTurn'>): Decision =>
  ok(run.turn === 'wanted' && !run.wasOffered ? [{ type: 'TurnAwaited', at }] : []);

export const offerTurn = (run: Run, { at }: CommandOf<'OfferTurn'>): Decision =>
  ok(lacksTurn(run) && !run.wasOffered ? [{ type: 'TurnOffered', at }] : []);

export function takeTurn(run: Run, command: CommandOf<'TakeTurn'>): Decision {
  const { at, threadVersion, head, unknownCalls, pendingCalls = {}, state } = command;
  if (!lacksTurn(run)) return ok([]);
  // The thread's state stands in only where the client sent none.
  const content = run.sharedState === undefined && state !== undefined ? { state } : undefined;
  const inherited = Object.keys(unknownCalls).length > 0 ? unknownCalls : undefined;
  const pending = Object.keys(pendingCalls).length > 0 && { pendingCalls };
  return ok([{ type: 'TurnTaken', at, threadVersion, head, unknownCalls: inherited, ...pending, content }]);
}

export function stopRun(run: Run, { at, status, error, requestedBy }: CommandOf<'StopRun'>): Decision {
  if (run.stop || run.outcome) return ok([]);
  return ok([
    { type: 'StopRequested', at, status, errorCode: error.code, requestedBy, content: { error: error.message } },
  ]);
}

export const proceedRun = (run: Run, { at }: CommandOf<'ProceedRun'>): Decision =>
  ok(run.hasYielded ? [{ type: 'RunProceeded', at }] : []);

export function concludeRun(_run: Run, { at, outcome, outputFrom }: CommandOf<'ConcludeRun'>): Decision {
  const { status, output, error } = outcome;
  const content = error ? { error: error.message } : output === undefined ? undefined : { output };
  return ok([{ type: 'RunConcluded', at, status, errorCode: error?.code, outputFrom, content }]);
}
