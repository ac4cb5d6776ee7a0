import type { RunEvent } from '../events.ts';
import type { Run, Step } from '../state.ts';
import { endedWith } from '../step-events.ts';
import { askedOf, type Found, findHeirloom, handedDown } from './heirlooms.ts';
import { siblingKey } from './heritage.ts';

// What keeps a fork, an eval or a retry from doing again what its source has done.

/** Whether a tool or an agent of this name must be kept from having any effect. */
export const isWithheld = ({ origin: { rehearsal } }: Run, name: string): boolean =>
  rehearsal !== undefined && !rehearsal.allowedTools.includes(name);

/** Answers a withheld step as its equal in the source was answered, or else refuses it. */
export function withhold(run: Run, step: Step, name: string, at: string): RunEvent[] {
  const asked = askedOf(run, step);
  const hasEnding = ({ heirloom }: Found): boolean => heirloom.use !== 'redo';
  const found =
    findHeirloom(run, step, asked, (each) => hasEnding(each) && !run.heritage?.taken.has(each.entry)) ??
    findHeirloom(run, step, asked, hasEnding);
  if (found) return handedDown(step.path, found, at);
  const message = `${name} was not run: it may change things, this run is only a trial, and no such call is on record.`;
  return [endedWith(at, step.path, 'refused', { code: 'side_effect_withheld', message })];
}

/** Of a retry: whether the source took this step too, with another input, so that taking it would be a second time. */
export function mayRepeatEffect({ heritage, origin }: Run, step: Step): boolean {
  if (!heritage || origin.rehearsal || step.redoes !== undefined) return false;
  return heritage.actedWithin.get(siblingKey(step))?.some((entry) => !heritage.taken.has(entry)) ?? false;
}

/** What becomes of a step in place of its delegation, if that may not be made. */
export function insteadOfDelegating(run: Run, step: Step, agentCode: string, at: string): RunEvent[] | undefined {
  if (isWithheld(run, agentCode)) return withhold(run, step, agentCode, at);
  if (!mayRepeatEffect(run, step) || run.heritage?.mayAskAgain?.includes(agentCode)) return undefined;
  const message = `${agentCode} was given this task before, in other words. To give it again, retry and allow it by name.`;
  return [endedWith(at, step.path, 'refused', { code: 'side_effect_withheld', message })];
}
