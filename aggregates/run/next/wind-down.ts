import type { Definition } from '../../definition/definition.ts';
import type { InnerCommand } from '../commands.ts';
import type { Failure, RunEvent } from '../events.ts';
import { toolOf } from '../nodes.ts';
import { pathsAbove, ROOT, type Run, type Step, stepAt, waitOf } from '../state.ts';
import { endedWith, leftUnknown } from '../step-events.ts';
import { mayHaveActed } from './loop-config.ts';

/** Why a step must end, and the status that this gives one with children. */
export type Cause = { status: 'failed' | 'cancelled'; error: Failure };

const MAX_ENDED_AT_ONCE = 256;

const because = ({ message }: Failure): Cause => ({
  status: 'cancelled',
  error: { code: 'cancelled', message: `Stopped by a failure elsewhere. ${message}` },
});

/** What is stopping the step from above, if anything. */
export function stopOver(run: Run, path: string): Cause | undefined {
  if (run.stop) return run.stop as Cause;
  if (run.stops.isEmpty()) return undefined;
  for (const above of pathsAbove(path)) {
    const stop = run.stops.get(above);
    if (stop) return because(stop.error);
  }
  return undefined;
}

/** Whether the worker must abort a step that is executing. */
export function mustAbort(run: Run, definition: Definition, step: Step): boolean {
  if (run.stop || run.stops.isEmpty()) return run.stop !== undefined;
  const stops = [...pathsAbove(step.path)].flatMap((above) => run.stops.get(above) ?? []);
  return stops.some(({ sparesEffects }) => !sparesEffects || toolOf(run, definition, step)?.readOnly);
}

export const stopped = (
  run: Run,
  definition: Definition,
  step: Step,
  { status, error }: Cause,
  at: string,
): RunEvent =>
  mayHaveActed(run, definition, step)
    ? leftUnknown(at, step.path, error.message)
    : endedWith(at, step.path, run.frames.has(step.path) ? status : 'cancelled', error);

/** The steps that can end now: a running tool is left to its worker, and a step ends after its children. */
function* endable(run: Run, path: string): Generator<Step> {
  for (const child of run.frames.get(path)?.open ?? []) {
    const step = stepAt(run, child);
    if (run.frames.get(child)?.open.size) yield* endable(run, child);
    else if (step.kind !== 'tool' || step.status !== 'running') yield step;
  }
}

/** Ends what is open within a step that is stopping, so that every call has a result. */
function endWithin(run: Run, definition: Definition, path: string, cause: Cause, at: string): InnerCommand | undefined {
  const steps: Step[] = [];
  for (const step of endable(run, path)) if (steps.push(step) === MAX_ENDED_AT_ONCE) break;
  if (steps.length === 0) return undefined;
  steps.sort((one, other) => one.sequence - other.sequence);
  const waiting = new Set(steps.filter(({ status }) => status === 'waiting').map((step) => step.path));
  const waitIds = waiting.size === 0 ? [] : run.openWaits.toArray().filter((id) => waiting.has(waitOf(run, id).path));
  const events: RunEvent[] = [
    ...waitIds.map((waitId): RunEvent => ({ type: 'WaitEnded', at, waitId, resolution: 'abandoned' })),
    ...steps.map((step) => stopped(run, definition, step, cause, at)),
  ];
  return { type: 'AdvanceSteps', events };
}

const isEmpty = (run: Run, path: string): boolean => !run.frames.get(path)?.open.size;

/** Ends a step with children, or the graph itself. A task that another agent cancelled cancels the run that needs it. */
export const failure = (path: string, error: Failure, at: string): InnerCommand =>
  path === ROOT
    ? { type: 'ConcludeRun', outcome: { status: error.code === 'cancelled' ? 'cancelled' : 'failed', error } }
    : { type: 'AdvanceSteps', events: [endedWith(at, path, 'failed', error)] };

/** What follows from the run's being stopped, or else from that of any of its steps. */
export function windDown(run: Run, definition: Definition, at: string): InnerCommand | undefined {
  if (run.stop) {
    if (isEmpty(run, ROOT)) return { type: 'ConcludeRun', outcome: run.stop };
    return endWithin(run, definition, ROOT, run.stop as Cause, at);
  }
  if (run.stops.isEmpty()) return undefined;
  for (const [path, { error }] of run.stops) {
    const inner = isEmpty(run, path) ? failure(path, error, at) : endWithin(run, definition, path, because(error), at);
    if (inner) return inner;
  }
  return undefined;
}
