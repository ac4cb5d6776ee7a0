import { callDigest } from '../derived-ids.ts';
import { parentOf, pathsAbove, type Run, type Step } from '../state.ts';
import { stepsInOrder } from '../transcript.ts';
import {
  hasEffect,
  hasOwnOutcome,
  heirloomOf,
  ifUnchanged,
  isFailedItem,
  labelOf,
  type Source,
  wentOnFrom,
} from './bequeath.ts';
import type { Heirloom } from './heritage.ts';

const succeeded = ({ status }: Step): boolean => status === 'success';

const stepsAbove = (run: Run, path: string): Step[] =>
  [...pathsAbove(path)].flatMap((above) => run.steps.get(above) ?? []);

/** Whether a model, or a later round of a loop, has been shown the item's failure, and may have acted on it. */
const wasTakenUp = (run: Run, item: Step): boolean =>
  stepsAbove(run, item.path).some((step) => {
    const parent = run.steps.get(parentOf(step.path));
    return parent?.kind === 'loop'
      ? parent.children.last() !== step.path
      : !!parent?.loop && wentOnFrom(run, step, succeeded);
  });

export const hasFailedItems = (run: Run): boolean =>
  run.steps.some((step) => isFailedItem(run, step) && !wasTakenUp(run, step));

function isKept(run: Run, step: Step): boolean {
  if (!step.error) return hasOwnOutcome(step);
  return isFailedItem(run, step) ? wasTakenUp(run, step) : wentOnFrom(run, step, succeeded);
}

/** Gives the test of whether a failed item's call was made with success once its map had ended. */
function madeUpFor(run: Run): (step: Step) => boolean {
  const last = new Map<string, Step>();
  for (const step of stepsInOrder(run))
    if (step.call && succeeded(step)) last.set(callDigest(step.name, step.input), step);
  return ({ path, name, input, sequence }) => {
    const map = stepsAbove(run, path).find(({ kind }) => kind === 'map');
    const equal = map && last.get(callDigest(name, input));
    return !!equal && equal.sequence > sequence && !equal.path.startsWith(`${map?.path}/`);
  };
}

/** All that succeeded is kept, and so is a failure that the run has dealt with. The rest is done again. */
export function heirloomsOfRetry(source: Source): Heirloom[] {
  const { run } = source;
  const wasMadeUpFor = madeUpFor(run);
  const own = stepsInOrder(run).flatMap((step): Heirloom[] => {
    if (isKept(run, step)) {
      const kept = heirloomOf(source, step, 'keep');
      return [hasEffect(source, step) ? kept : ifUnchanged(source, kept)];
    }
    const label = labelOf(source, step);
    const { idempotencyKey, proposed } = step.call ?? {};
    // A retry that stopped before it got this far leaves the doubt as it was.
    const acted =
      label.acted ??
      (step.redoes === undefined || step.attempt > 0 ? undefined : run.heritage?.steps[step.redoes]?.acted);
    const edit = step.call && callDigest(step.name, proposed) !== label.asked ? proposed : undefined;
    const isDoubtful = step.call !== undefined && wasMadeUpFor(step);
    if (!acted && !isDoubtful && idempotencyKey === undefined) return [];
    return [{ ...label, acted, use: 'redo', idempotencyKey, edit, ...(isDoubtful && { wasMadeUpFor: true }) }];
  });
  const unreached = run.heritage?.steps.filter((_heirloom, entry) => !run.heritage?.taken.has(entry)) ?? [];
  return [...own, ...unreached];
}

/** The agents that a retry would give a task which they may already have carried out in part. */
export function agentsAskedAgain({ run }: Source, heirlooms: readonly Heirloom[]): string[] {
  const kept = new Set(heirlooms.flatMap(({ use, path }) => (use === 'keep' ? path : [])));
  const redone = heirlooms.filter(
    ({ use, path }) => use === 'redo' && ![...pathsAbove(path)].some((above) => kept.has(above)),
  );
  return [...new Set(redone.flatMap(({ path }) => run.steps.get(path)?.delegation?.route.agentCode ?? []))];
}
