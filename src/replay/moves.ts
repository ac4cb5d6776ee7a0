import { type Json, sameJson, toJson } from '../../aggregates/json.ts';
import type { EventOf, RunEvent } from '../../aggregates/run/events.ts';
import { ROOT, type Run } from '../../aggregates/run/state.ts';
import type { Change } from './difference.ts';

// A move is an event that says what a step does. Times, claims and keys are no part of it.

const MOVES = [
  'StepScheduled',
  'StepInherited',
  'StepStarted',
  'StepDelegated',
  'CallDeferred',
  'WaitOpened',
  'AttemptEnded',
  'StepEnded',
  'EdgesTaken',
  'StepStopRequested',
  'RunConcluded',
] as const;

export type Move = EventOf<(typeof MOVES)[number]>;

const moveTypes: ReadonlySet<string> = new Set(MOVES);

export const isMove = (event: RunEvent): event is Move => moveTypes.has(event.type);

export const pathOf = (move: Move): string => ('path' in move ? move.path : ROOT);

const WAITS: Record<EventOf<'WaitOpened'>['reason'], string> = {
  tool_call: 'waits for approval',
  tool_outcome_unknown: 'waits for someone to check an unknown outcome',
  frontend_tool: 'goes to the front end',
  input_required: 'waits for an answer',
  retry: 'waits for another try',
  sleep: 'sleeps',
  delegation: 'waits for another agent',
};

const ending = ({ status, errorCode }: EventOf<'StepEnded' | 'RunConcluded'>): string =>
  `ends as ${status}${errorCode ? ` (${errorCode})` : ''}`;

/** Two moves are alike if this is. */
export function courseOf(move: Move): string {
  switch (move.type) {
    case 'StepScheduled':
      return `is the ${move.kind} step ${move.name}`;
    case 'StepInherited':
      return `inherits record ${move.entry} of its source`;
    case 'StepStarted':
      return 'runs';
    case 'StepDelegated':
      return `asks ${move.route.agentCode}`;
    case 'CallDeferred':
      return "is deferred for someone else's approval";
    case 'WaitOpened':
      if (move.reason === 'sleep') return `${WAITS.sleep} until ${move.expiresAt}`;
      return WAITS[move.reason] + (move.approverScope === undefined ? '' : ` from a holder of ${move.approverScope}`);
    case 'AttemptEnded':
      return 'is to be tried again';
    case 'EdgesTaken':
      return `goes on to ${move.taken.toSorted().join(', ') || 'no step'}`;
    case 'StepStopRequested':
      return `is stopped (${move.errorCode})`;
    default:
      return ending(move);
  }
}

export function inWords(move: Move): string {
  const error = 'content' in move && move.content && 'error' in move.content && move.content.error;
  return error ? `${courseOf(move)}: ${error}` : courseOf(move);
}

export function topicOf(recorded: Move, today: Move | undefined, run: Run): string {
  if (recorded.type === 'EdgesTaken' || today?.type === 'EdgesTaken') return 'the branch';
  if (recorded.type === 'RunConcluded') return 'how the run ends';
  const isRuling = ({ type }: Move): boolean => type !== 'StepScheduled' && type !== 'AttemptEnded';
  const isGuarded = today && isRuling(recorded) && isRuling(today) && run.steps.get(pathOf(recorded))?.call;
  return isGuarded ? "a guard's decision" : 'what the step does';
}

/** What a move carries, as it is written. A value may be written out, or point to where it is. */
function writtenIn(move: Move): unknown {
  switch (move.type) {
    case 'StepScheduled':
      return move.inputFrom ?? [move.content?.input];
    case 'StepStarted':
    case 'StepDelegated':
    case 'CallDeferred':
      return move.content?.input;
    case 'WaitOpened':
      return move.reason === 'tool_outcome_unknown' ? undefined : move.content;
    case 'StepEnded':
    case 'RunConcluded':
      return move.outputFrom ?? [move.content?.output];
    default:
      return undefined;
  }
}

/** The same, read from a state that has the move. */
function carriedBy(move: Move, run: Run): [what: string, value: unknown] {
  const step = run.steps.get(pathOf(move));
  switch (move.type) {
    case 'StepScheduled':
      return ['the input', step?.call ? step.call.proposed : step?.input];
    case 'StepStarted':
      return ['the input, as its schema parses it', step?.input];
    case 'StepEnded':
      return ['the output', step?.output];
    case 'RunConcluded':
      return ["the run's output", run.outcome?.output];
    case 'WaitOpened':
      return ['what the person is asked', { ...move.content, input: step?.input }];
    default:
      return ['the input', writtenIn(move)];
  }
}

export function changeOf(what: string, recorded: unknown, today: unknown): Change[] {
  const [before, after] = [recorded, today].map((value) => toJson(value ?? null)) as [Json, Json];
  return sameJson(before, after) ? [] : [{ what, recorded: before, today: after }];
}

/** Of two moves that are alike. `recordedRun` folds the record up to its move, which is seldom needed. */
export function changesIn(recorded: Move, today: Move, recordedRun: () => Run, todaysRun: Run): Change[] {
  const [before, after] = [writtenIn(recorded), writtenIn(today)];
  if (before === after || JSON.stringify(before) === JSON.stringify(after)) return [];
  const [what, value] = carriedBy(recorded, recordedRun());
  return changeOf(what, value, carriedBy(today, todaysRun)[1]);
}
