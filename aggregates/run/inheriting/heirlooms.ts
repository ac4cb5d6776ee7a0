import type { Principal } from '../../principal.ts';
import type { EventOf, RunEvent } from '../events.ts';
import { type Run, type Step, stepAt } from '../state.ts';
import { type Heirloom, KEYS, type Likeness, type Redo, type Way } from './heritage.ts';

/** Whom the run's tools, guards and instructions see. */
export const actorOf = ({ heritage, principal }: Run): Principal => heritage?.actsAs ?? principal;

const withoutIterations = (path: string): string => path.replace(/\/\d+(?=\/)/g, '');

/** The instructions that a fork was given for this loop, if any. */
export function instructionsGiven({ heritage }: Run, loop: Step): string | undefined {
  const { path = loop.path, text } = heritage?.instructions ?? {};
  return text !== undefined && withoutIterations(path) === withoutIterations(loop.path) ? text : undefined;
}

export type Found = { entry: number; heirloom: Heirloom };

/** The first heirloom that fits, looking in each of these ways in turn. */
export function findHeirloom(
  { heritage }: Run,
  likeness: Likeness,
  ways: readonly Way[],
  fits: (found: Found) => boolean,
): Found | undefined {
  for (const way of ways) {
    for (const entry of heritage?.indexes[way].get(KEYS[way](likeness)) ?? []) {
      const heirloom = heritage?.steps[entry];
      if (heirloom && fits({ entry, heirloom })) return { entry, heirloom };
    }
  }
  return undefined;
}

export const sawTheSame = ({ seen }: Heirloom, likeness: Likeness): boolean =>
  seen === undefined || seen === likeness.seen;

export const isUntaken = ({ heritage }: Run, { entry }: Found): boolean => !heritage?.taken.has(entry);

/** Gives a step its heirloom and, unless it is to be done again, its end. */
export function handedDown(path: string, { entry, heirloom }: Found, at: string): RunEvent[] {
  const events: RunEvent[] = [{ type: 'StepInherited', at, path, entry }];
  if (heirloom.use === 'redo') return events;
  const { status, input, output, parts, error, stateChanges: changes } = heirloom.ending;
  if (status !== 'refused' && status !== 'deferred') {
    events.push({ type: 'StepStarted', at, path, content: input === undefined ? undefined : { input } });
  }
  if (changes) events.push({ type: 'StateMerged', at, content: { changes } });
  const content = { output, parts, error: error?.message };
  return [...events, { type: 'StepEnded', at, path, status, errorCode: error?.code, content }];
}

/** A call that may have taken effect is made again exactly as it was, or its key and its doubt would not be its own. */
function redone(step: Step, { acted, edit, idempotencyKey }: Heirloom & Redo): Step {
  if (!step.call) return step;
  const proposed = edit ?? step.call.proposed;
  const call = { ...step.call, proposed, checked: acted !== undefined, idempotencyKey };
  return { ...step, input: acted ? acted.input : proposed, call };
}

export function inheritStep(run: Run, { path, entry }: EventOf<'StepInherited'>): Run {
  const { heritage } = run;
  const heirloom = heritage?.steps[entry];
  if (!heritage || !heirloom) throw new Error(`Run ${run.id} has no heirloom ${entry}.`);
  const step = stepAt(run, path);
  const heir: Step =
    heirloom.use === 'redo' ? { ...redone(step, heirloom), redoes: entry } : { ...step, inherited: true };
  return { ...run, steps: run.steps.set(path, heir), heritage: { ...heritage, taken: heritage.taken.add(entry) } };
}
