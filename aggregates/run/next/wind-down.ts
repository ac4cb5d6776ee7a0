import type { Definition } from '../../definition/definition.ts';
import type { InnerCommand } from '../commands.ts';
import type { RunEvent } from '../events.ts';
import { openWaitsOf, ROOT, type Run, type Step, stepAt } from '../state.ts';
import { endedWith, leftUnknown } from '../step-events.ts';
import { mayHaveActed } from './loop-config.ts';

/** Ends what a stopping run has open, so that every call has a result. Running tools are left to their worker. */
export function windDown(
  run: Run,
  definition: Definition,
  stop: NonNullable<Run['stop']>,
  at: string,
): InnerCommand | undefined {
  const end = (step: Step): RunEvent =>
    mayHaveActed(run, definition, step)
      ? leftUnknown(at, step.path, stop.error.message)
      : endedWith(at, step.path, step.kind === 'agent_loop' ? stop.status : 'cancelled', stop.error);

  const abandoned = openWaitsOf(run).map(
    ({ id }): RunEvent => ({ type: 'WaitEnded', at, waitId: id, resolution: 'abandoned' }),
  );
  if (abandoned.length > 0) return { type: 'AdvanceSteps', events: abandoned };

  const ending = [...run.ready, ...run.executing, ...run.unsettled.delete(ROOT)]
    .map((path) => stepAt(run, path))
    .filter((step) => step.kind !== 'tool' || step.status === 'pending');
  if (ending.length > 0) return { type: 'AdvanceSteps', events: ending.map(end) };
  return run.executing.isEmpty() ? { type: 'ConcludeRun', outcome: stop } : undefined;
}
