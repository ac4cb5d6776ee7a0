import { z } from 'zod';
import { ok } from '../../aggregates/refusal.ts';
import { rateRun } from '../../commands/rate-run.ts';
import { evaluationRow } from '../../projections/tables/evaluations.ts';
import type { Route } from '../http/route.ts';
import { jsonRoute } from './json-route.ts';
import { Evaluation } from './responses.ts';
import { RunParams } from './run-requests.ts';

const MAX_COMMENT_LENGTH = 4000;

export const FEEDBACK_ROUTE: Route = jsonRoute({
  method: 'post',
  path: '/api/runs/:id/feedback',
  summary: "Give a run that has ended a thumb up or down. It replaces the caller's earlier one.",
  byDefault: true,
  permission: 'run:create',
  response: Evaluation,
  params: RunParams,
  body: z.strictObject({ rating: z.enum(['up', 'down']), comment: z.string().max(MAX_COMMENT_LENGTH).nullish() }),
  async handle({ caller, params, body: { rating, comment } }, { context }) {
    const rated = await rateRun(context, caller, params.id, { rating, comment: comment ?? undefined });
    return rated.ok ? ok({ data: evaluationRow(rated.value.run, rated.value.evaluation) }) : rated;
  },
});
