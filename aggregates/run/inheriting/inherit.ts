import type { RunEvent } from '../events.ts';
import { evolve } from '../evolve.ts';
import { type Run, stepAt } from '../state.ts';
import { askedOf, type Found, findHeirloom, handedDown } from './heirlooms.ts';

/** Amends what `next` decided, so that a step which has an heirloom ends as it is scheduled, and no worker sees it. */
export function inheriting(run: Run, events: RunEvent[]): RunEvent[] {
  if (!run.heritage) return events;
  const amended: RunEvent[] = [];
  let state = run;
  let ended: string | undefined;
  const add = (event: RunEvent): void => {
    amended.push(event);
    state = evolve(state, event);
  };
  const isFree = ({ entry, heirloom }: Found): boolean => heirloom.use !== 'spare' && !state.heritage?.taken.has(entry);
  for (const event of events) {
    const path = 'path' in event ? event.path : undefined;
    if (ended !== undefined && (path === ended || path?.startsWith(`${ended}/`))) continue;
    add(event);
    if (event.type !== 'StepScheduled') continue;
    const step = stepAt(state, event.path);
    const found = findHeirloom(state, step, askedOf(state, step, events), isFree);
    if (found) handedDown(step.path, found, event.at).forEach(add);
    if (found?.heirloom.use === 'keep') ended = step.path;
  }
  return amended;
}
