import { z } from 'zod';
import { ChosenId } from '../../aggregates/identifiers.ts';
import type { Json } from '../../aggregates/json.ts';
import { lineTo, type Thread } from '../../aggregates/thread/state.ts';
import { rerunRun, rerunThread } from '../../commands/derive/rerun.ts';
import { retryRun } from '../../commands/derive/retry.ts';
import { forkRun } from '../../commands/fork.ts';
import { messageView } from '../../projections/views.ts';
import type { Route } from '../http/route.ts';
import { jsonRoute } from './json-route.ts';
import { Receipt } from './responses.ts';
import { receiptOf } from './run-detail.ts';
import { RunParams, StartHeaders } from './run-requests.ts';
import { unsetOr } from './unset.ts';

const Names = z.array(z.string().min(1).max(512)).max(256);

const ForkBody = z.strictObject({
  step: z
    .string()
    .max(4096)
    .optional()
    .describe('The first step that is not taken from the record. Without it, none is.'),
  instructions: z.string().optional(),
  model: z.string().min(1).max(192).optional().describe('provider/name'),
  result: z.custom<Json>().optional().describe("Takes the place of that step's output."),
  code: z.enum(['pinned', 'current']).optional(),
  allow_tools: Names.optional().describe('Tools and agents that may have their effect.'),
});

const STARTING = {
  method: 'post',
  permission: 'run:replay',
  response: Receipt,
  status: 202,
  outcomes: { 200: 'A repeat: this is the first run.', 202: 'The new run is recorded, and will be carried out.' },
  params: RunParams,
} as const;

const messagesOf = (thread: Thread, head: number): Json =>
  lineTo(thread, head).map(({ message }) => messageView(message)) as Json;

export const DERIVED_RUN_ROUTES: Route[] = [
  jsonRoute({
    ...STARTING,
    path: '/api/runs/:id/retry',
    summary: "Finish a failed run, or the failed items of its maps, on today's code.",
    body: z.strictObject({ allow_agents: Names.optional() }).optional(),
    handle: async ({ caller, params, body, traceId, traceparent }, { context }) =>
      receiptOf(await retryRun(context, caller, params.id, { allowAgents: body?.allow_agents, traceId, traceparent })),
  }),
  jsonRoute({
    ...STARTING,
    path: '/api/runs/:id/fork',
    summary: 'Try a run again from one of its steps, with a change and no side effect. For admins.',
    outcomes: { 202: STARTING.outcomes[202] },
    body: ForkBody.optional(),
    handle: async (
      { caller, params, body: { allow_tools: allowTools, ...changes } = {}, traceId, traceparent },
      { context },
    ) => receiptOf(await forkRun(context, caller, params.id, { ...changes, allowTools, traceId, traceparent })),
  }),
  jsonRoute({
    ...STARTING,
    path: '/api/runs/:id/replay',
    summary: "Run a run's input again, for real.",
    headers: StartHeaders,
    handle: async ({ caller, params, headers, traceId, traceparent }, { context }) =>
      receiptOf(await rerunRun(context, caller, params.id, { key: headers['idempotency-key'], traceId, traceparent })),
  }),
  jsonRoute({
    ...STARTING,
    path: '/api/threads/:id/replay',
    summary: 'Answer a turn of a thread again, for real.',
    headers: StartHeaders,
    body: z.strictObject({ source_run_id: unsetOr(ChosenId) }).optional(),
    async handle({ caller, params, headers, body, traceId, traceparent }, { context }) {
      const request = {
        key: headers['idempotency-key'],
        sourceRunId: body?.source_run_id,
        messagesOf,
        traceId,
        traceparent,
      };
      return receiptOf(await rerunThread(context, caller, params.id, request));
    },
  }),
];
