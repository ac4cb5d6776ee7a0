import type { Definition } from '../../definition/definition.ts';
import type { InnerCommand } from '../commands.ts';
import { hasEnded, needsPerson, ROOT, type Run, stepAt, waitOf } from '../state.ts';
import { advanceLoop } from './agent-loop.ts';
import { advanceGraph } from './graph.ts';
import { configOf } from './loop-config.ts';
import { windDown } from './wind-down.ts';

/** A run's status follows from its steps: it waits only when none can proceed. */
function restatus(run: Run): InnerCommand | undefined {
  if (!run.ready.isEmpty() || !run.executing.isEmpty()) {
    return run.status === 'waiting_input' || run.status === 'waiting_external' ? { type: 'WakeRun' } : undefined;
  }
  if (run.openWaits.isEmpty()) return undefined;
  const status = run.openWaits.some((id) => needsPerson(waitOf(run, id))) ? 'waiting_input' : 'waiting_external';
  return status === run.status ? undefined : { type: 'SuspendRun', status };
}

/** What follows from the state alone. It looks only at open steps, so its cost does not grow with the run. */
export function next(run: Run, definition: Definition, at: string): InnerCommand | undefined {
  if (run.status === 'new' || run.status === 'alias' || run.status === 'erased') return undefined;
  if (hasEnded(run)) return run.erasedAt === undefined ? undefined : { type: 'EraseRun' };
  if (run.outcome) return run.turn === 'none' ? { type: 'EndRun' } : undefined;
  if (run.stop) return windDown(run, definition, run.stop, at);

  const unsettled = run.unsettled.first();
  if (unsettled === ROOT) return advanceGraph(run, definition, at);
  if (unsettled !== undefined) {
    const loop = stepAt(run, unsettled);
    return { type: 'AdvanceSteps', events: advanceLoop(run, configOf(definition, loop), loop, at) };
  }

  // A model turn needs no verdict from the user's code, only a worker.
  const path = run.workerId === null ? undefined : run.ready.find((ready) => stepAt(run, ready).kind === 'model');
  return path === undefined ? restatus(run) : { type: 'AdvanceSteps', events: [{ type: 'StepStarted', at, path }] };
}
