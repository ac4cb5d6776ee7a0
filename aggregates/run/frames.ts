import { List, Set as PersistentSet } from 'immutable';
import { changed, changedStep } from './changed.ts';
import type { EventOf } from './events.ts';
import { type Frame, gaveOutput, keyOf, parentOf, ROOT, type Run, type Step, stepAt } from './state.ts';

// How events change frames. A frame is in `unsettled` exactly while something follows from it.

/** It has every key, so that a copy gains none. */
const EMPTY: Frame = {
  isGraph: false,
  open: PersistentSet(),
  ended: List(),
  decidable: List(),
  last: List(),
  map: undefined,
  group: undefined,
  isPassive: undefined,
};

function isUnsettled({ open, ended, decidable, map, group, isPassive }: Frame): boolean {
  if (isPassive) return false;
  if (group) return group.needed <= 0 || group.spare < 0;
  if (open.isEmpty() || !ended.isEmpty() || !decidable.isEmpty()) return true;
  return map !== undefined && (map.failedItem !== undefined || (map.unstarted > 0 && open.size < map.concurrency));
}

export function frameAt(run: Run, path: string): Frame {
  const frame = run.frames.get(path);
  if (!frame) throw new Error(`Run ${run.id} has no open step ${path}.`);
  return frame;
}

const put = (run: Run, path: string, frame: Frame): Run =>
  changed(run, {
    frames: run.frames.set(path, frame),
    unsettled: isUnsettled(frame) ? run.unsettled.add(path) : run.unsettled.delete(path),
  });

export const openRoot = (run: Run): Run => put(run, ROOT, { ...EMPTY, isGraph: true });

export const hasChildren = ({ kind, loop }: Step): boolean =>
  loop !== undefined ||
  kind === 'map' ||
  kind === 'loop' ||
  kind === 'flow' ||
  kind === 'agent_group' ||
  kind === 'iteration';

export function openFrame(
  run: Run,
  { path, kind, input }: Step,
  { map, group, expiresAt }: EventOf<'StepStarted'>,
): Run {
  const deadlines = expiresAt === undefined ? run.deadlines : run.deadlines.set(path, expiresAt);
  return put(changed(run, { deadlines }), path, {
    ...EMPTY,
    isGraph: kind === 'flow' || kind === 'iteration',
    map: map && { ...map, unstarted: Array.isArray(input) ? input.length : 0 },
    group: group && { needed: group.requiredSuccesses, spare: group.members - group.requiredSuccesses },
  });
}

export const openDelegationFrame = (run: Run, path: string): Run => put(run, path, { ...EMPTY, isPassive: true });

export const closeFrame = (run: Run, path: string): Run =>
  run.frames.has(path)
    ? changed(run, {
        frames: run.frames.delete(path),
        unsettled: run.unsettled.delete(path),
        deadlines: run.deadlines.delete(path),
        stops: run.stops.delete(path),
      })
    : run;

export function addChild(run: Run, path: string): Run {
  const parent = parentOf(path);
  const frame = frameAt(run, parent);
  const { open, decidable, map } = frame;
  return put(run, parent, {
    ...frame,
    open: open.add(path),
    decidable: decidable.get(0) === keyOf(path) ? decidable.shift() : decidable,
    map: map && { ...map, unstarted: map.unstarted - 1 },
  });
}

export function endChild(run: Run, { path, status }: EventOf<'StepEnded'>): Run {
  const parent = parentOf(path);
  const frame = frameAt(run, parent);
  const { isGraph, open, ended, map, group } = frame;
  const failsMap = map && !map.collectsFailures && status !== 'success';
  return put(run, parent, {
    ...frame,
    open: open.delete(path),
    ended: isGraph ? ended.push(path) : ended,
    map: failsMap ? { ...map, failedItem: map.failedItem ?? path } : map,
    group:
      group && (status === 'success' ? { ...group, needed: group.needed - 1 } : { ...group, spare: group.spare - 1 }),
  });
}

export function takeEdges(run: Run, { path, taken, decidable }: EventOf<'EdgesTaken'>): Run {
  const parent = parentOf(path);
  const frame = frameAt(run, parent);
  const step = stepAt(run, path);
  return put(changed(run, { steps: run.steps.set(path, changedStep(step, { taken })) }), parent, {
    ...frame,
    ended: frame.ended.shift(),
    decidable: frame.decidable.concat(decidable),
    last: taken.length === 0 && gaveOutput(step) ? frame.last.push(path) : frame.last,
  });
}

export function requestStop(run: Run, { path, errorCode, sparesEffects, content }: EventOf<'StepStopRequested'>): Run {
  // The first cause stands, also when a deadline then cuts short what it spared.
  const error = run.stops.get(path)?.error ?? { code: errorCode, message: content.error };
  const deadlines = sparesEffects ? run.deadlines : run.deadlines.delete(path);
  return { ...run, stops: run.stops.set(path, { error, sparesEffects }), deadlines };
}
