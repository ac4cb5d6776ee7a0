import { digest } from '../../digest.ts';
import type { Principal } from '../../principal.ts';
import { callDigest } from '../derived-ids.ts';
import type { EventOf, RunEvent } from '../events.ts';
import { parentOf, type Run, type Step, stepAt } from '../state.ts';
import { type Heirloom, placeKey } from './heritage.ts';

/** Whom the run's tools, guards and instructions see. */
export const actorOf = ({ heritage, principal }: Run): Principal => heritage?.actsAs ?? principal;

const withoutIterations = (path: string): string => path.replace(/\/\d+(?=\/)/g, '');

/** The instructions that a fork was given for this loop, if any. */
export function instructionsGiven({ heritage }: Run, loop: Step): string | undefined {
  const { path = loop.path, text } = heritage?.instructions ?? {};
  return text !== undefined && withoutIterations(path) === withoutIterations(loop.path) ? text : undefined;
}

/** What a step was given. `following` are the events that come with its scheduling, which hold a question's words. */
export function askedOf(run: Run, step: Step, following: readonly RunEvent[] = []): string {
  const { path, kind, name, call, input = null, summarizes } = step;
  if (call) return callDigest(name, call.proposed);
  if (kind === 'model') return digest([kind, stepAt(run, parentOf(path)).input ?? null, summarizes ?? null]);
  const wait = following.find((event) => event.type === 'WaitOpened' && event.path === path);
  const question = wait?.type === 'WaitOpened' ? [wait.content ?? null, wait.approverScope ?? null] : null;
  return digest([kind, name, input, kind === 'interrupt' ? question : null]);
}

export type Found = { entry: number; heirloom: Heirloom };

/**
 * The heirloom for a step. A call or a delegation also finds one that has moved, as when today's code leaves out an item
 * of a map, since it would otherwise take effect twice.
 */
export function findHeirloom(
  { heritage }: Run,
  { path, kind, call }: Step,
  asked: string,
  fits: (found: Found) => boolean,
): Found | undefined {
  const mayHaveMoved = call !== undefined || kind === 'agent' || kind === 'agent_tool' || kind === 'delegation';
  for (const entries of [
    heritage?.byPlace.get(placeKey({ path, asked })),
    mayHaveMoved && heritage?.byAsked.get(asked),
  ]) {
    for (const entry of entries || []) {
      const heirloom = heritage?.steps[entry];
      if (heirloom && fits({ entry, heirloom })) return { entry, heirloom };
    }
  }
  return undefined;
}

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

export function inheritStep(run: Run, { path, entry }: EventOf<'StepInherited'>): Run {
  const { heritage } = run;
  const heirloom = heritage?.steps[entry];
  if (!heritage || !heirloom) throw new Error(`Run ${run.id} has no heirloom ${entry}.`);
  const step = stepAt(run, path);
  const heir: Step =
    heirloom.use === 'redo'
      ? { ...step, redoes: entry, call: step.call && { ...step.call, idempotencyKey: heirloom.idempotencyKey } }
      : { ...step, inherited: true };
  return { ...run, steps: run.steps.set(path, heir), heritage: { ...heritage, taken: heritage.taken.add(entry) } };
}
