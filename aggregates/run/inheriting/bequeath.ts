import type { Definition } from '../../definition/definition.ts';
import { isJsonObject, type JsonObject, sameJson } from '../../json.ts';
import type { RunEvent } from '../events.ts';
import { evolve } from '../evolve.ts';
import { toolOf } from '../nodes.ts';
import { initial, parentOf, type Run, type Step, stepAt } from '../state.ts';
import type { Ending, Heirloom, Likeness } from './heritage.ts';
import { likenessOf } from './likeness.ts';

// How the steps of a run become heirlooms. Which of them do is up to for-retry.ts and for-fork.ts.

/** A run, with what only its events tell of each step. */
export type Source = {
  run: Run;
  definition: Definition;
  likenesses: ReadonlyMap<string, Likeness>;
  stateChanges: ReadonlyMap<string, JsonObject>;
  /** The shared state before its first step. */
  firstState: Run['sharedState'];
};

/** A question's wait is opened two events after it is scheduled. */
const EVENTS_OF_A_BEGINNING = 3;

export function sourceOf(events: readonly RunEvent[], definition: Definition): Source {
  const likenesses = new Map<string, Likeness>();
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
    if (event.type === 'StepInherited') {
      const own = likenesses.get(event.path) as Likeness;
      likenesses.set(event.path, { ...own, asked: run.heritage?.steps[event.entry]?.asked ?? own.asked });
    }
    if (event.type === 'StepScheduled') {
      const beginning = events.slice(index, index + EVENTS_OF_A_BEGINNING);
      likenesses.set(event.path, likenessOf(run, definition, stepAt(run, event.path), beginning));
    }
    const [path, changes] =
      event.type === 'StateMerged' && following?.type === 'StepEnded'
        ? [following.path, event.content.changes]
        : [answered, event.type === 'StateReplaced' && event.content.state];
    if (path !== undefined && isJsonObject(changes)) stateChanges.set(path, { ...stateChanges.get(path), ...changes });
  }
  return { run, definition, likenesses, stateChanges, firstState };
}

export const isQuestion = ({ kind, name, call }: Step): boolean =>
  kind === 'interrupt' || (call?.runner === 'built_in' && name === 'request_input');

const delegates = ({ kind, loop }: Step): boolean =>
  kind === 'agent_tool' || kind === 'delegation' || (kind === 'agent' && !loop);

/** Whether its outcome came from outside the run. Any other step's follows from the definition and from its children. */
export function hasOwnOutcome(step: Step): boolean {
  const { kind, call, status, attempt } = step;
  if (status === 'skipped' && attempt === 0) return false;
  if (kind === 'tool') return call?.runner !== 'built_in' || isQuestion(step) || status === 'refused';
  // A group's output names its delegations, which only the source has.
  if (kind === 'agent_group') return status === 'success';
  return kind === 'model' || kind === 'sleep' || isQuestion(step) || delegates(step);
}

export const hasEffect = ({ run, definition }: Source, step: Step): boolean =>
  delegates(step) ||
  step.call?.runner === 'frontend' ||
  (step.kind === 'tool' && step.call?.runner !== 'built_in' && toolOf(run, definition, step)?.readOnly === false);

/** Without what it saw. */
export function labelOf(source: Source, step: Step): Omit<Heirloom, 'use'> {
  const { path, input = null, status, delegation, inherited } = step;
  const mayHaveActed = status === 'success' || status === 'unknown' || delegation !== undefined;
  const acted = hasEffect(source, step) && (mayHaveActed || (inherited && delegates(step)));
  return { ...(source.likenesses.get(path) as Likeness), seen: undefined, ...(acted && { acted: { input } }) };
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

export const heirloomOf = (source: Source, step: Step, use: 'keep' | 'spare'): Heirloom => ({
  ...labelOf(source, step),
  use,
  ending: endingOf(source, step),
});

/** Whether the run went on from a failure, so that what follows rests on it. `counts` says which later turns do. */
export function wentOnFrom(run: Run, step: Step, counts: (turn: Step) => boolean): boolean {
  const parent = run.steps.get(parentOf(step.path));
  if (!parent?.loop) return (step.taken?.length ?? 0) > 0;
  const isLaterTurn = (later: Step): boolean =>
    later.kind === 'model' && later.sequence > step.sequence && counts(later);
  return step.error?.code === 'approval_denied' || parent.children.some((path) => isLaterTurn(stepAt(run, path)));
}

/** It fits only a step that can read the same. */
export const ifUnchanged = ({ likenesses }: Source, heirloom: Heirloom): Heirloom => ({
  ...heirloom,
  seen: likenesses.get(heirloom.path)?.seen,
});

/** Of a map that collects its failures. */
export const isFailedItem = (run: Run, { kind, path, error }: Step): boolean =>
  kind === 'iteration' && error !== undefined && stepAt(run, parentOf(path)).status === 'success';
