import { z } from 'zod';
import { callsOf } from '../../message.ts';
import type { Failure } from '../events.ts';
import { openStepsOf, Plan, type PlanStep } from '../plan.ts';
import { type Run, type Step, stepAt } from '../state.ts';
import { succeeded } from '../step-events.ts';
import type { BuiltIn } from './built-in.ts';

/** A task may stand in a plan more than once, so its steps are counted. */
function reopened(before: readonly PlanStep[], after: readonly PlanStep[]): PlanStep | undefined {
  const timesDone = (steps: readonly PlanStep[], task: string): number =>
    steps.filter((step) => step.task === task && step.status === 'done').length;
  return openStepsOf(after).find(({ task }) => timesDone(after, task) < timesDone(before, task));
}

export const plan: BuiltIn<{ steps: PlanStep[] }> = {
  description:
    'Record your plan for a task of several steps, and keep it current. Send the whole list each time. ' +
    'Before your final answer, mark each step done, or take it out if it cannot or need not be done.',
  input: z.object({ steps: Plan }),
  againstPlan(run, { steps }) {
    const step = reopened(run.plan ?? [], steps);
    if (!step) return undefined;
    const message = `The step ${JSON.stringify(step.task)} is done, and stays done. For more work, add a new step.`;
    return { code: 'plan_conflict', message };
  },
  begin: (_run, { path }, { steps }, at) => [
    { type: 'StepStarted', at, path },
    { type: 'PlanRecorded', at, path, content: { steps } },
    succeeded(at, path, { steps: steps.length, open: openStepsOf(steps).length }),
  ],
};

/** Whether the model meant this turn to be its last. One that another turn follows was sent back. */
export const isAnswer = ({ status, parts }: Step): boolean =>
  status === 'success' && parts !== undefined && callsOf(parts).length === 0;

export const REMINDER =
  'Your plan still has open steps. Do them and mark them done with the plan tool, or take out those that cannot be done. Then answer.';

/** Why a loop that has answered with steps still open is not sent back again, if so. */
export function outOfReminders(run: Run, loop: Step, reminders: number): Failure | undefined {
  if (loop.children.count((path) => isAnswer(stepAt(run, path))) <= reminders) return undefined;
  const open = openStepsOf(run.plan ?? []).map(({ task }) => task);
  const message = `The agent was sent back ${reminders} times (LIMIT_PLAN_REMINDERS), and still left these steps open: ${JSON.stringify(open)}`;
  return { code: 'plan_incomplete', message };
}
