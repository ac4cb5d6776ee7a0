import type { AgentLoopConfig, Definition } from '../../definition/definition.ts';
import { overBudget } from '../budget.ts';
import type { Failure } from '../events.ts';
import { nodeAt, toolOf } from '../nodes.ts';
import { parentOf, type Run, type Step, stepAt } from '../state.ts';

export function configOf(run: Run, definition: Definition, loop: Step): AgentLoopConfig {
  const node = nodeAt(run, definition, loop.path);
  if (node?.type !== 'agent_loop' && node?.type !== 'llm') throw new Error(`Step ${loop.path} is not an agent loop.`);
  return node.config;
}

export const loopAround = (run: Run, step: Step): Step => stepAt(run, parentOf(step.path));

/** Whether an attempt that nobody saw end may have changed something. Such a call is never just refused or cancelled. */
export const mayHaveActed = (run: Run, definition: Definition, step: Step): boolean =>
  step.setbacks.some(({ status }) => status === 'interrupted') && toolOf(run, definition, step)?.readOnly === false;

/** Why the loop may have no further model turn, if so. */
export function exhausted(run: Run, definition: Definition, step: Step): Failure | undefined {
  const { loop } = step;
  if (!loop) return undefined;
  const { maxSteps } = configOf(run, definition, step);
  if (loop.turns >= maxSteps) {
    return {
      code: 'max_steps',
      message: `The agent reached its limit of ${maxSteps} model turns (maxSteps, by default LIMIT_MODEL_TURNS).`,
    };
  }
  return overBudget(run, definition, step.path);
}
