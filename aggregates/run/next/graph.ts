import { type Definition, nodeOf } from '../../definition/definition.ts';
import type { InnerCommand } from '../commands.ts';
import type { Run } from '../state.ts';

/** What the graph does when the run begins, and when one of its nodes has ended. */
export function advanceGraph(run: Run, definition: Definition, at: string): InnerCommand {
  const { key, type } = nodeOf(definition, definition.graph.entry_node);
  const step = run.steps.get(key);
  if (!step) return { type: 'AdvanceSteps', events: [{ type: 'StepScheduled', at, path: key, kind: type, name: key }] };
  return step.status === 'success'
    ? { type: 'ConcludeRun', outcome: { status: 'success' }, outputFrom: key }
    : { type: 'ConcludeRun', outcome: { status: 'failed', error: step.error } };
}
