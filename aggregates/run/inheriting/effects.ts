import type { Definition } from '../../definition/definition.ts';
import { placesOf } from '../../definition/graph.ts';
import { sameJson } from '../../json.ts';
import type { RunEvent } from '../events.ts';
import { graphAt } from '../nodes.ts';
import { keyOf, parentOf, type Run, type Step } from '../state.ts';
import { endedWith } from '../step-events.ts';
import { type Found, findHeirloom, handedDown, isUntaken, sawTheSame } from './heirlooms.ts';
import type { Way } from './heritage.ts';
import { hasItem, likenessOf } from './likeness.ts';

// What keeps a fork, an eval or a retry from doing again what its source has done.

export type Subject = { run: Run; definition: Definition; step: Step };

const ANY_EQUAL: readonly Way[] = ['atPath', 'atSpot', 'sameCall'];
const MAX_QUOTED = 1000;

/** Whether a tool or an agent of this name must be kept from having any effect. */
export const isWithheld = ({ origin: { rehearsal } }: Run, name: string): boolean =>
  rehearsal !== undefined && !rehearsal.allowedTools.includes(name);

/** Answers a withheld step as its equal in the source was answered, or else refuses it. */
export function withhold({ run, definition, step }: Subject, name: string, at: string): RunEvent[] {
  const likeness = likenessOf(run, definition, step);
  // A kept function has no record of what it saw, and stands only for itself.
  const answers = ({ heirloom }: Found): boolean =>
    heirloom.use === 'spare' ? sawTheSame(heirloom, likeness) : heirloom.use === 'keep' && likeness.seen === undefined;
  const found =
    findHeirloom(run, likeness, ANY_EQUAL, (each) => answers(each) && isUntaken(run, each)) ??
    findHeirloom(run, likeness, ANY_EQUAL, answers);
  if (found) return handedDown(step.path, found, at);
  const message = `${name} was not run: it may change things, this run is only a trial, and no such call is on record.`;
  return [endedWith(at, step.path, 'refused', { code: 'side_effect_withheld', message })];
}

/** A side effect of the source that this step may be, although it is not its like: it has other arguments, or another name. */
function unclaimedEffect({ run, definition, step }: Subject): Found | undefined {
  const likeness = likenessOf(run, definition, step);
  const graph = graphAt(run, definition, parentOf(step.path));
  const isUnclaimed = (found: Found): boolean => found.heirloom.acted !== undefined && isUntaken(run, found);
  const wasRenamed = ({ heirloom: { path, acted } }: Found): boolean =>
    graph !== undefined && !placesOf(graph).has(keyOf(path)) && sameJson(acted?.input, step.input);
  const isNamesake = ({ heirloom }: Found): boolean => heirloom.name === step.name;
  // An item that is still in the list will claim its own. One that is not may be this one, in another shape.
  const hasNoItem = ({ heirloom }: Found): boolean => !hasItem(run, step, heirloom.item);
  return (
    findHeirloom(
      run,
      likeness,
      ['besideSpot'],
      (each) => isUnclaimed(each) && (isNamesake(each) || wasRenamed(each)),
    ) ?? findHeirloom(run, likeness, ['besidePath'], (each) => isUnclaimed(each) && isNamesake(each) && hasNoItem(each))
  );
}

/** Of a retry: why taking this step may be taking it a second time, if so. */
export function doubtAbout(subject: Subject): string | undefined {
  const { run, step } = subject;
  if (!run.heritage || run.origin.rehearsal) return undefined;
  const redone = step.redoes === undefined ? undefined : run.heritage.steps[step.redoes];
  if (redone?.use === 'redo' && redone.wasMadeUpFor) {
    return `${step.name} failed here in the run that this one retries, and an equal call has already run since.`;
  }
  const earlier = redone ? undefined : unclaimedEffect(subject)?.heirloom;
  const input = JSON.stringify(earlier?.acted?.input ?? null)
    .slice(0, MAX_QUOTED)
    .toWellFormed();
  return earlier && `${earlier.name} has already run in the run that this one retries, with ${input}.`;
}

/** What becomes of a step in place of its delegation, if that may not be made. */
export function insteadOfDelegating(subject: Subject, agentCode: string, at: string): RunEvent[] | undefined {
  const { run, step } = subject;
  if (isWithheld(run, agentCode)) return withhold(subject, agentCode, at);
  const doubt = run.heritage?.mayAskAgain?.includes(agentCode) ? undefined : doubtAbout(subject);
  if (doubt === undefined) return undefined;
  const message = `${doubt} To give ${agentCode} this task too, retry and allow it by name.`;
  return [endedWith(at, step.path, 'refused', { code: 'side_effect_withheld', message })];
}
