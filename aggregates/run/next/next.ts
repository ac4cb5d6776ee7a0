import type { Definition } from '../../definition/definition.ts';
import { sharingEnd } from '../built-ins/delegate.ts';
import type { InnerCommand } from '../commands.ts';
import { advanceGroup } from '../delegating/group.ts';
import type { Failure } from '../events.ts';
import { graphAt, nodeAt } from '../nodes.ts';
import { hasEnded, needsPerson, ROOT, type Run, stepAt, waitOf } from '../state.ts';
import { advanceLoop } from './agent-loop.ts';
import { advance, fail } from './endings.ts';
import { advanceGraph } from './graph.ts';
import { advanceMap, advanceRounds } from './iterations.ts';
import { stopOver, windDown } from './wind-down.ts';

/** Of one run. A worker that dies has an attempt to end for each, in one append. */
export const MAX_EXECUTING_STEPS = 1024;

const isWaiting = ({ status }: Run): boolean => status === 'waiting_input' || status === 'waiting_external';

/** A run's status follows from its steps: it waits only when none can proceed. */
function restatus(run: Run): InnerCommand | undefined {
  if (!run.ready.isEmpty() || !run.executing.isEmpty()) return isWaiting(run) ? { type: 'WakeRun' } : undefined;
  if (run.openWaits.isEmpty()) return undefined;
  const status = run.openWaits.some((id) => needsPerson(waitOf(run, id))) ? 'waiting_input' : 'waiting_external';
  return status === run.status ? undefined : { type: 'SuspendRun', status };
}

function advanceWithin(run: Run, definition: Definition, path: string, at: string): InnerCommand {
  const graph = graphAt(run, definition, path);
  if (graph) return advanceGraph({ run, definition, graph, path, at });
  const step = stepAt(run, path);
  const node = nodeAt(run, definition, path);
  if (node?.type === 'map') return advanceMap(run, step, at);
  if (node?.type === 'agent_group') return advanceGroup(run, node.config, step, at);
  if (node?.type === 'loop') return advanceRounds(run, definition, node.config, step, at);
  const events = advanceLoop(run, definition, step, at);
  return advance(step.call ? sharingEnd(run, step, events) : events);
}

function excessOf(run: Run, { stepLimit = Infinity, sizeLimit = Infinity }: Definition): Failure | undefined {
  if (run.steps.size > stepLimit) {
    return { code: 'max_steps', message: `The run has more than ${stepLimit} steps (LIMIT_RUN_STEPS).` };
  }
  if (run.size <= sizeLimit) return undefined;
  const message = `The run's steps hold more than ${sizeLimit} characters (LIMIT_RUN_CHARACTERS). Pass on ids instead of data.`;
  return { code: 'max_size', message };
}

function following(run: Run, definition: Definition, at: string): InnerCommand | undefined {
  if (run.status === 'new' || run.status === 'alias' || run.status === 'erased') return undefined;
  if (hasEnded(run)) return run.erasedAt === undefined ? undefined : { type: 'EraseRun' };
  if (run.outcome) return run.turn === 'none' ? { type: 'EndRun' } : undefined;
  const ending = windDown(run, definition, at);
  if (ending || run.stop) return ending;

  const excess = excessOf(run, definition);
  if (excess && !run.stops.has(ROOT)) return fail(run, ROOT, excess, at);
  const unsettled = run.unsettled.isEmpty()
    ? undefined
    : run.unsettled.find((path) => !run.stops.has(path) && !stopOver(run, path));
  if (unsettled !== undefined) return advanceWithin(run, definition, unsettled, at);

  // A model turn needs no verdict from the user's code, only a worker.
  const mayStart = run.workerId !== null && run.executing.size < MAX_EXECUTING_STEPS;
  const path = mayStart && !run.readyTurns.isEmpty() ? run.readyTurns.first() : undefined;
  return path === undefined ? restatus(run) : advance([{ type: 'StepStarted', at, path }]);
}

/** What follows from the state alone. It looks only at open steps, so its cost does not grow with the run. */
export function next(run: Run, definition: Definition, at: string): InnerCommand | undefined {
  const command = following(run, definition, at);
  if (command?.type !== 'ConcludeRun' || run.delegating.errands.isEmpty()) return command;
  // Whoever hears that a run was cancelled can count on its delegations having been cancelled too.
  return run.status === 'waiting_external' ? undefined : { type: 'SuspendRun', status: 'waiting_external' };
}

/** Leaves what `next` asks for to a further append. */
export function nextAppend(run: Run): InnerCommand | undefined {
  if (isWaiting(run)) return { type: 'WakeRun' };
  return run.hasYielded ? undefined : { type: 'YieldRun' };
}
