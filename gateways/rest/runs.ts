import { z } from 'zod';
import { ChosenId, Code, streamName } from '../../aggregates/identifiers.ts';
import { maySee } from '../../aggregates/principal.ts';
import { invalid, ok, refused } from '../../aggregates/refusal.ts';
import { DIRECT_CALLS } from '../../aggregates/run/catalog-key.ts';
import { RUN_STATUSES } from '../../aggregates/run/state.ts';
import { cancelRun } from '../../commands/cancel-run.ts';
import { findRun } from '../../commands/find.ts';
import { answerOf, resumeRun } from '../../commands/resume-run.ts';
import { startRun, startRunOnce } from '../../commands/start-run.ts';
import { CHAT_AGENT } from '../../projections/model-request.ts';
import type { Route } from '../http/route.ts';
import { eventRows } from './event-rows.ts';
import { jsonRoute } from './json-route.ts';
import { StreamPaging, streamPage, TablePaging, tablePage } from './paging.ts';
import { Event, Receipt, Run, RunDetail, Step } from './responses.ts';
import { receiptOf, runDetail, runReceipt, stepsOf } from './run-detail.ts';
import { ResumeBody, RunParams, StartBody, StartHeaders } from './run-requests.ts';
import { AtVersion, findRunAt } from './run-version.ts';

const NO_CHOICE_OF_MODEL = refused('AUTH_FORBIDDEN', "Leave out provider and model: the app does not expose 'rest'.");

export const RUN_ROUTES: Route[] = [
  jsonRoute({
    method: 'post',
    path: '/api/runs',
    summary: 'Start a run.',
    byDefault: true,
    permission: 'run:create',
    response: Receipt,
    status: 202,
    outcomes: { 200: 'A repeat: this is the first run.', 202: 'The run is recorded, and will be carried out.' },
    headers: StartHeaders,
    body: StartBody,
    async handle({ caller, body, headers, traceId, traceparent }, { context, exposed }) {
      // The model sets the price of a run, and how well its instructions are kept.
      if ((body.provider || body.model) && !exposed.includes('rest')) return NO_CHOICE_OF_MODEL;
      const key = headers['idempotency-key'];
      if (key && body.run_id !== undefined)
        return invalid({ field: 'run_id', reason: 'cannot go with an Idempotency-Key: send one or the other' });
      const request = {
        principal: caller,
        agentCode: body.agent_code,
        workflowVersion: body.workflow_version || undefined,
        input: body.input ?? {},
        threadId: body.thread_id,
        triggerType: body.trigger_type,
        provider: body.provider,
        model: body.model,
        traceId,
        traceparent,
      };
      const started = await (key
        ? startRunOnce(context, key, request)
        : startRun(context, { ...request, runId: body.run_id }));
      return receiptOf(started);
    },
  }),
  jsonRoute({
    method: 'get',
    path: '/api/runs',
    summary: 'List runs.',
    byDefault: true,
    permission: 'run:read',
    response: z.array(Run),
    query: TablePaging.extend({
      thread_id: ChosenId.optional(),
      agent_code: Code.or(z.literal([CHAT_AGENT, DIRECT_CALLS])).optional(),
      status: z.enum(RUN_STATUSES).optional(),
    }),
    handle: async ({ caller, query: { thread_id, agent_code, status, ...paging } }, { tables }) =>
      tablePage(await tables.listRuns(caller, { threadId: thread_id, agentCode: agent_code, status }, paging)),
  }),
  jsonRoute({
    method: 'get',
    path: '/api/runs/:id',
    summary: 'Read a run, with its open interrupts.',
    byDefault: true,
    permission: 'run:read',
    response: RunDetail,
    params: RunParams,
    query: AtVersion,
    async handle({ caller, params, query }, dependencies) {
      const run = await findRunAt(dependencies, caller, params.id, query.version);
      return run.ok ? ok({ data: runDetail(run.value) }) : run;
    },
  }),
  jsonRoute({
    method: 'get',
    path: '/api/runs/:id/steps',
    summary: "List a run's steps.",
    byDefault: true,
    permission: 'run:read',
    response: z.array(Step),
    params: RunParams,
    query: StreamPaging.extend({ ...AtVersion.shape, step_key: z.string().optional().describe('Only this step.') }),
    async handle({ caller, params, query }, dependencies) {
      const run = await findRunAt(dependencies, caller, params.id, query.version);
      return run.ok ? streamPage(stepsOf(run.value, query.step_key).slice(query.cursor), query) : run;
    },
  }),
  jsonRoute({
    method: 'get',
    path: '/api/runs/:id/events',
    summary: "List a run's stored events.",
    permission: 'run:read',
    response: z.array(Event),
    params: RunParams,
    query: StreamPaging,
    async handle({ caller, params, query }, { context, log }) {
      const run = await findRun(context, caller, params.id);
      return run.ok ? streamPage(eventRows(log, streamName('run', run.value.id), query.cursor), query) : run;
    },
  }),
  jsonRoute({
    method: 'post',
    path: '/api/runs/:id/cancel',
    summary: 'Cancel a run.',
    byDefault: true,
    permission: 'run:create',
    response: RunDetail,
    params: RunParams,
    async handle({ caller, params }, { context }) {
      const run = await cancelRun(context, caller, params.id);
      return run.ok ? ok({ data: runDetail(run.value) }) : run;
    },
  }),
  jsonRoute({
    method: 'post',
    path: '/api/runs/:id/resume',
    summary: "Answer a run's interrupts.",
    byDefault: true,
    permission: 'run:create',
    response: z.union([RunDetail, Receipt]),
    params: RunParams,
    body: ResumeBody,
    async handle({ caller, params, body }, { context }) {
      const resumed = await resumeRun(context, caller, params.id, body.resume.map(answerOf));
      if (!resumed.ok) return resumed;
      const { run } = resumed.value;
      return ok({ data: maySee(caller, run.principal) ? runDetail(run) : runReceipt(run) });
    },
  }),
];
