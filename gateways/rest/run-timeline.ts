import { z } from 'zod';
import { ok } from '../../aggregates/refusal.ts';
import { timelineOf } from '../../projections/run-timeline.ts';
import { jsonRoute } from './json-route.ts';
import { RunDetail } from './responses.ts';
import { runDetail } from './run-detail.ts';
import { RunParams } from './run-requests.ts';
import { AtVersion, findRunAt } from './run-version.ts';

const spent = <Amount extends z.ZodType>(amount: Amount) =>
  amount.nullish().describe('Of a model step, over all its attempts. Null if that of any is unknown.');

const TimelineStep = z.object({
  step_key: z.string(),
  step_type: z.string(),
  name: z.string(),
  status: z.string(),
  attempts: z.int().describe('How often it has started.'),
  inherited: z.boolean().optional().describe('True if a retry or a fork took its outcome from the record.'),
  created_at: z.iso.datetime(),
  started_at: z.iso.datetime().optional().describe('Of its first attempt.'),
  finished_at: z.iso.datetime().optional(),
  child_run_id: z.string().optional().describe("The run that does its work: a local agent's, or a deferred call's."),
  input_tokens: spent(z.int()),
  output_tokens: spent(z.int()),
  cost_usd: spent(z.number()),
});

export const RUN_TIMELINE_ROUTE = jsonRoute({
  method: 'get',
  path: '/api/runs/:id/timeline',
  summary: 'Read a run with all its steps at once, without their inputs and outputs.',
  permission: 'run:read',
  response: z.object({ run: RunDetail, steps: z.array(TimelineStep) }).meta({ id: 'Timeline' }),
  params: RunParams,
  query: AtVersion.strict(),
  async handle({ caller, params, query }, dependencies) {
    const run = await findRunAt(dependencies, caller, params.id, query.version);
    if (!run.ok) return run;
    const steps = await timelineOf(dependencies.context.delegations, run.value);
    return ok({ data: { run: runDetail(run.value), steps } });
  },
});
