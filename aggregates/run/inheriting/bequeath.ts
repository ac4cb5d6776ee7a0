import type { Definition } from '../../definition/definition.ts';
import { isJsonObject, type JsonObject, sameJson } from '../../json.ts';
import type { RunEvent } from '../events.ts';
import { evolve } from '../evolve.ts';
import { toolOf } from '../nodes.ts';
import { initial, parentOf, type Run, type Step, stepAt } from '../state.ts';
import { stepsInOrder } from '../transcript.ts';
import { askedOf } from './heirlooms.ts';
import type { Ending, Heirloom } from './heritage.ts';

// Which steps of a run its retry or its fork takes over.

/** A run, with what only its events tell of each step. */
export type Source = {
  run: Run;
  definition: Definition;
  asked: ReadonlyMap<string, string>;
  stateChanges: ReadonlyMap<string, JsonObject>;
  /** The shared state before its first step. */
  firstState: Run['sharedState'];
};

/** A question's wait is opened two events after it is scheduled. */
const EVENTS_OF_A_BEGINNING = 3;

export function sourceOf(events: readonly RunEvent[], definition: Definition): Source {
  const asked = new Map<string, string>();
  const stateChanges = new Map<string, JsonObject>();
  let run = initial;
  let firstState: Run['sharedState'];
  let answered: string | undefined;
  for (const [index, event] of events.entries()) {
    run = evolve(run, event);
    const following = events[index + 1];
    if (event.type === 'RunCreated' || event.type === 'TurnTaken') firstState = run.sharedState;
    if (event.type === 'WaitEnded') answered = run.waits.get(event.waitId)?.path;
    // An inherited question was never put, so its words are not among the events.
    if (event.type === 'StepInherited') asked.set(event.path, run.heritage?.steps[event.entry]?.asked ?? '');
    if (event.type === 'StepScheduled') {
      const beginning = events.slice(index, index + EVENTS_OF_A_BEGINNING);
      asked.set(event.path, askedOf(run, stepAt(run, event.path), beginning));
    }
    const [path, changes] =
      event.type === 'StateMerged' && following?.type === 'StepEnded'
        ? [following.path, event.content.changes]
        : [answered, event.type === 'StateReplaced' && event.content.state];
    if (path !== undefined && isJsonObject(changes)) stateChanges.set(path, { ...stateChanges.get(path), ...changes });
  }
  return { run, definition, asked, stateChanges, firstState };
}

const isQuestion = ({ kind, name, call }: Step): boolean =>
  kind === 'interrupt' || (call?.runner === 'built_in' && name === 'request_input');

const delegates = ({ kind, loop }: Step): boolean =>
  kind === 'agent_tool' || kind === 'delegation' || (kind === 'agent' && !loop);

/** Whether its outcome came from outside the run. Any other step's follows from the definition and from its children. */
function hasOwnOutcome(step: Step): boolean {
  const { kind, call, status, attempt } = step;
  if (status === 'skipped' && attempt === 0) return false;
  if (kind === 'tool') return call?.runner !== 'built_in' || isQuestion(step) || status === 'refused';
  // A group's output names its delegations, which only the source has.
  if (kind === 'agent_group') return status === 'success';
  return kind === 'model' || kind === 'sleep' || isQuestion(step) || delegates(step);
}

const hasEffect = ({ run, definition }: Source, step: Step): boolean =>
  delegates(step) ||
  step.call?.runner === 'frontend' ||
  (step.kind === 'tool' && step.call?.runner !== 'built_in' && toolOf(run, definition, step)?.readOnly === false);

function labelOf(source: Source, step: Step): Omit<Heirloom, 'use'> {
  const { path, name, status, delegation, inherited } = step;
  const mayHaveActed = status === 'success' || status === 'unknown' || delegation !== undefined;
  const acted = hasEffect(source, step) && (mayHaveActed || (inherited && delegates(step)));
  return { path, name, asked: source.asked.get(path) ?? '', ...(acted && { acted: true }) };
}

function endingOf({ stateChanges }: Source, { path, status, call, input, output, parts, error }: Step): Ending {
  const isAsProposed = !call || (sameJson(input, call.proposed) && !call.approved);
  return {
    status: status as Ending['status'],
    input: isAsProposed ? undefined : input,
    output,
    parts,
    error,
    stateChanges: stateChanges.get(path),
  };
}

const heirloomOf = (source: Source, step: Step, use: 'keep' | 'spare'): Heirloom => ({
  ...labelOf(source, step),
  use,
  ending: endingOf(source, step),
});

/** Whether the run went on from a failure, so that what follows rests on it. `counts` says which later turns do. */
function wentOnFrom(run: Run, step: Step, counts: (turn: Step) => boolean): boolean {
  const parent = run.steps.get(parentOf(step.path));
  if (!parent?.loop) return (step.taken?.length ?? 0) > 0;
  const isLaterTurn = (later: Step): boolean =>
    later.kind === 'model' && later.sequence > step.sequence && counts(later);
  return step.error?.code === 'approval_denied' || parent.children.some((path) => isLaterTurn(stepAt(run, path)));
}

const isFailedItem = (run: Run, { kind, path, error }: Step): boolean =>
  kind === 'iteration' && error !== undefined && stepAt(run, parentOf(path)).status === 'success';

export const hasFailedItems = (run: Run): boolean => run.steps.some((step) => isFailedItem(run, step));

/** All that succeeded is kept, and so is a failure that the run has dealt with. The rest is done again. */
export function heirloomsOfRetry(source: Source): Heirloom[] {
  const { run } = source;
  const own = stepsInOrder(run).flatMap((step): Heirloom[] => {
    const isKept = step.error ? wentOnFrom(run, step, ({ status }) => status === 'success') : hasOwnOutcome(step);
    if (isKept) return [heirloomOf(source, step, 'keep')];
    const label = labelOf(source, step);
    const idempotencyKey = step.call?.idempotencyKey;
    // A retry that stopped before it got this far leaves the doubt as it was.
    const acted = label.acted ?? (step.redoes === undefined ? undefined : run.heritage?.steps[step.redoes]?.acted);
    return acted || idempotencyKey !== undefined ? [{ ...label, acted, use: 'redo', idempotencyKey }] : [];
  });
  const unreached = run.heritage?.steps.filter((_heirloom, entry) => !run.heritage?.taken.has(entry)) ?? [];
  return [...own, ...unreached];
}

/** The agents that a retry would give a task which they may already have carried out in part. */
export const agentsAskedAgain = ({ run }: Source, heirlooms: readonly Heirloom[]): string[] => [
  ...new Set(
    heirlooms.flatMap(({ use, path }) => (use === 'redo' && run.steps.get(path)?.delegation?.route.agentCode) || []),
  ),
];

/** What came before `from` is kept, or nothing without one. Later answers are kept too, and later side effects are spares. */
export function heirloomsOfFork(source: Source, from: Step | undefined, edited?: Ending): Heirloom[] {
  const { run } = source;
  const isBefore = ({ path, sequence, endedAt = '' }: Step): boolean =>
    from !== undefined &&
    !from.path.startsWith(`${path}/`) &&
    !`${path}/`.startsWith(`${from.path}/`) &&
    (sequence < from.sequence || endedAt < (from.startedAt ?? from.scheduledAt));
  const own = stepsInOrder(run).flatMap((step): Heirloom[] => {
    if (step === from && edited) return [{ ...labelOf(source, step), use: 'keep', ending: edited }];
    if (step.endedAt === undefined || step.kind === 'question') return [];
    const stands = step.error ? isFailedItem(run, step) || wentOnFrom(run, step, () => true) : hasOwnOutcome(step);
    const isAnswer = step !== from && !step.error && (isQuestion(step) || step.kind === 'sleep');
    if (stands && (isBefore(step) || isAnswer)) return [heirloomOf(source, step, 'keep')];
    const wasAnswered = step.status === 'refused' ? step.waitCount > 0 || step.inherited : step.status !== 'cancelled';
    return wasAnswered && step.status !== 'skipped' && hasEffect(source, step)
      ? [heirloomOf(source, step, 'spare')]
      : [];
  });
  return [...own, ...(run.heritage?.steps.filter(({ use }) => use === 'spare') ?? [])];
}
