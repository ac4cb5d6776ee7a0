import { z } from 'zod';

const MAX_STEPS = 100;
const MAX_TASK_LENGTH = 500;

export const PlanStep = z.object({
  task: z.string().trim().min(1).max(MAX_TASK_LENGTH),
  status: z.enum(['pending', 'in_progress', 'done']).default('pending'),
});
export type PlanStep = z.infer<typeof PlanStep>;

export const Plan = z.array(PlanStep).max(MAX_STEPS);

export const openStepsOf = (plan: readonly PlanStep[]): PlanStep[] => plan.filter(({ status }) => status !== 'done');
