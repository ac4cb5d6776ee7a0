import { chosenTaskId } from '../../delegation/outbound-ids.ts';
import { messageSeedOf } from '../derived-ids.ts';
import { parentOf, type Run, type Step, stepAt, type Wait } from '../state.ts';

/** The run that a step delegated to, if that is a local agent's. It is known before the run exists. */
export const childRunIdOf = (run: Run, { delegation }: Step): string | undefined =>
  delegation && !delegation.route.endpoint
    ? chosenTaskId({ messageSeed: messageSeedOf(run, delegation.id) })
    : undefined;

/** Of a wait that stands for one at another agent: that agent and, if it is local, its run. */
export function askerOf(run: Run, { path, relayed }: Wait): { agentCode?: string; runId?: string } {
  if (!relayed) return {};
  const step = stepAt(run, parentOf(path));
  return { agentCode: step.delegation?.route.agentCode, runId: childRunIdOf(run, step) };
}
