import { z } from 'zod';
import { Plan } from '../../aggregates/run/plan.ts';
import { RUN_STATUSES } from '../../aggregates/run/state.ts';
import { loops } from '../../projections/loops.ts';
import { delegationGroups } from '../../projections/tables/delegation-groups.ts';
import { evaluations } from '../../projections/tables/evaluations.ts';
import { interrupts, messages, runSteps, runs, threads } from '../../projections/tables/schema.ts';
import { rowSchema } from './row-schema.ts';

// An `id` makes a schema a named component of the OpenAPI document.

export const Run = rowSchema(runs).meta({ id: 'Run' });
export const Step = rowSchema(runSteps).meta({ id: 'Step' });
export const Interrupt = rowSchema(interrupts).meta({ id: 'Interrupt' });
export const Thread = rowSchema(threads).meta({ id: 'Thread' });
export const Message = rowSchema(messages).meta({ id: 'Message' });
export const Loop = rowSchema(loops).meta({ id: 'Loop' });
export const Evaluation = rowSchema(evaluations).meta({ id: 'Evaluation' });

export const Receipt = z.object({ run_id: z.string(), status: z.enum(RUN_STATUSES) }).meta({ id: 'RunReceipt' });

export const DelegationGroup = rowSchema(delegationGroups)
  .extend({
    members: z.array(
      z.object({
        key: z.string(),
        target_agent: z.string().nullable(),
        capability: z.string().nullable(),
        delegation_id: z.string().nullable(),
        task_id: z.string().nullable(),
        status: z
          .string()
          .describe('pending, waiting, succeeded, failed, cancelled, or running if it was left to finish.'),
        result: z.unknown(),
        error: z.string().optional(),
      }),
    ),
  })
  .meta({ id: 'DelegationGroup' });

export const RunDetail = rowSchema(runs)
  .extend({
    version: z.int().describe('How many of its events this holds.'),
    plan: Plan.nullable().describe('The plan that its agent has recorded, if any.'),
    delegation_groups: z.array(DelegationGroup),
    interrupts: z
      .array(rowSchema(interrupts).extend({ id: z.string().describe('The same as interrupt_id.') }))
      .describe('Its open questions.'),
  })
  .meta({ id: 'RunDetail' });

export const Event = z
  .object({
    id: z.string(),
    version: z.int().describe("Its place in the run's stream."),
    position: z.string().describe('Its place in the whole log.'),
    type: z.string(),
    schema_version: z.int(),
    at: z.iso.datetime(),
    correlation_id: z.string().describe("The run's trace id."),
    causation_id: z.string().nullable(),
    data: z.record(z.string(), z.unknown()).describe('The facts.'),
    content: z.unknown().describe('What people, models and tools wrote.'),
  })
  .meta({ id: 'Event' });
