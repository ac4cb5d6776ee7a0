import type { Definition } from '../../definition/definition.ts';
import type { RunEvent } from '../events.ts';
import { evolve } from '../evolve.ts';
import { type Run, type Step, stepAt } from '../state.ts';
import { type Found, findHeirloom, handedDown, isUntaken, sawTheSame } from './heirlooms.ts';
import type { Way } from './heritage.ts';
import { likenessOf } from './likeness.ts';

/** A fork keeps exactly the steps before its own. In a retry, what today's code has moved must not take effect twice. */
function waysFor({ origin }: Run, { call }: Step): Way[] {
  if (origin.rehearsal) return ['atPath'];
  return call ? ['atPath', 'atSpot', 'sameCall'] : ['atPath', 'atSpot'];
}

/** Amends what `next` decided, so that a step which has an heirloom ends as it is scheduled, and no worker sees it. */
export function inheriting(run: Run, definition: Definition, events: RunEvent[]): RunEvent[] {
  if (!run.heritage?.steps.length) return events;
  const amended: RunEvent[] = [];
  let state = run;
  let ended: string | undefined;
  const add = (event: RunEvent): void => {
    amended.push(event);
    state = evolve(state, event);
  };
  for (const event of events) {
    const path = 'path' in event ? event.path : undefined;
    if (ended !== undefined && (path === ended || path?.startsWith(`${ended}/`))) continue;
    add(event);
    if (event.type !== 'StepScheduled') continue;
    const step = stepAt(state, event.path);
    const likeness = likenessOf(state, definition, step, events);
    const fits = (found: Found): boolean =>
      found.heirloom.use !== 'spare' && isUntaken(state, found) && sawTheSame(found.heirloom, likeness);
    const found = findHeirloom(state, likeness, waysFor(state, step), fits);
    if (found) handedDown(step.path, found, event.at).forEach(add);
    if (found?.heirloom.use === 'keep') ended = step.path;
  }
  return amended;
}
