import { sameJson } from '../json.ts';
import { ok, type Result, refused } from '../refusal.ts';
import type { CommandOf, Fenced, Revision } from './commands.ts';
import { agentCallOf, startDelegation } from './delegating/start.ts';
import type { RunEvent } from './events.ts';
import { guardCall } from './next/guards.ts';
import { mayHaveActed } from './next/loop-config.ts';
import { retryLater } from './next/retry.ts';
import { stopOver, stopped } from './next/wind-down.ts';
import type { Run, Step } from './state.ts';
import { endedWith, leftUnknown } from './step-events.ts';

type Decision = Result<RunEvent[]>;

/** After this many crashes with no progress a run is tried alone, so that it takes no other run down with it. */
export const CRASHES_BEFORE_ALONE = 2;
const CRASHES_BEFORE_FAILURE = 5;

const claimLost = (run: Run): Decision =>
  refused('RUN_CLAIM_LOST', `The claim on run ${run.id} is no longer this worker's.`);

export const holds = (run: Run, { workerId, claim }: Fenced): boolean =>
  run.workerId === workerId && run.attempt === claim;

/** Names all that a verdict rests on, so that one given for another input or an earlier try is never applied. */
export const revisionOf = ({ name, attempt, waitCount, call }: Step): Revision => ({ name, attempt, waitCount, call });

const isAt = (step: Step, { name, attempt, waitCount, call }: Revision): boolean =>
  step.name === name &&
  step.attempt === attempt &&
  step.waitCount === waitCount &&
  (step.call === call || sameJson(step.call, call));

const interruptAll = (run: Run, at: string): RunEvent[] =>
  run.executing.toArray().map((path) => ({
    type: 'AttemptEnded',
    at,
    path,
    status: 'interrupted',
    errorCode: 'interrupted',
    content: { error: 'The worker stopped before this attempt ended.' },
  }));

export function claimRun(run: Run, { at, workerId, from, claim }: CommandOf<'ClaimRun'>): Decision {
  if (claim === run.attempt && run.claimedBy === workerId) return ok([]);
  const hasWork = !run.ready.isEmpty() || !run.executing.isEmpty();
  if (!hasWork || claim !== run.attempt + 1 || from !== run.workerId) return claimLost(run);
  const events: RunEvent[] = [{ type: 'RunClaimed', at, workerId, attempt: claim }, ...interruptAll(run, at)];
  if (from !== null && run.crashes + 1 >= CRASHES_BEFORE_FAILURE && !run.stop) {
    const error = `The run was given up, because its worker died ${CRASHES_BEFORE_FAILURE} times without progress.`;
    events.push({ type: 'StopRequested', at, status: 'failed', errorCode: 'crashed', content: { error } });
  }
  return ok(events);
}

export const releaseRun = (run: Run, { at, ...fence }: CommandOf<'ReleaseRun'>): Decision =>
  ok(holds(run, fence) ? [...interruptAll(run, at), { type: 'RunReleased', at }] : []);

export function reviewStep(run: Run, command: CommandOf<'ReviewStep'>): Decision {
  const { at, path, verdict } = command;
  const step = run.steps.get(path);
  if (step?.status !== 'pending' || !isAt(step, command.revision)) return ok([]);
  if (!holds(run, command)) return claimLost(run);
  const stop = stopOver(run, path);
  if (stop) return ok([stopped(run, command.definition, step, stop, at)]);
  if (step.call) return ok(guardCall(run, command.definition, step, step.call, verdict, at));
  if (verdict.ruling === 'refuse') return ok([endedWith(at, path, 'failed', verdict.error)]);
  const { instructions, memory, notes, delegates, route } = verdict;
  const terms = route && agentCallOf(run, command.definition, step);
  if (terms) return ok(startDelegation(run, command.definition, step, { ...terms, route, input: undefined }, at));
  const said = { instructions, ...(notes && { notes }), ...(delegates && { delegates }) };
  const content = instructions === undefined && !notes && !delegates ? undefined : said;
  return ok([{ type: 'StepStarted', at, path, ...(memory && { memory }), content }]);
}

export function reportOutcome(run: Run, command: CommandOf<'ReportOutcome'>): Decision {
  const { at, path, attempt } = command;
  const { status, output, parts, error, modelCall, tries, stateChanges } = command.outcome;
  const step = run.steps.get(path);
  if (!step || attempt < 1 || attempt > step.attempt || step.reported.includes(attempt)) return ok([]);
  if (!run.executing.has(path) || attempt !== step.attempt) {
    // Only a tool has an effect to account for, and that it was given up on is no news.
    if (step.kind !== 'tool' || status === 'unknown' || status === 'cancelled') return ok([]);
    return ok([{ type: 'LateOutcomeRecorded', at, path, attempt, status, content: { output, error: error?.message } }]);
  }
  if (!holds(run, command)) return claimLost(run);
  if (status === 'cancelled' && mayHaveActed(run, command.definition, step)) {
    return ok([leftUnknown(at, path, error?.message ?? 'The run was stopped.')]);
  }
  const retry = stopOver(run, path) ? [] : retryLater(run, step, command);
  if (retry.length > 0) return ok(retry);
  const content = { output, parts, error: error?.message };
  const ended: RunEvent = { type: 'StepEnded', at, path, status, errorCode: error?.code, modelCall, tries, content };
  return ok(stateChanges ? [{ type: 'StateMerged', at, content: { changes: stateChanges } }, ended] : [ended]);
}
