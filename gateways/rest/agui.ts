import { EventType } from '@ag-ui/core';
import { z } from 'zod';
import { checked } from '../../aggregates/refusal.ts';
import { checkChosenRunId } from '../../commands/start/request.ts';
import { AguiInput } from '../agui/input.ts';
import { postAgui, streamRun } from '../agui/routes.ts';
import { callerOf } from '../http/caller.ts';
import { refuse } from '../http/envelope.ts';
import { queryOf } from '../http/query.ts';
import type { Route } from '../http/route.ts';
import { VersionText } from './agents/requests.ts';
import { RunParams } from './run-requests.ts';

const AguiEvent = z
  .looseObject({ type: z.enum(EventType) })
  .meta({ id: 'AguiEvent', description: 'An event of the AG-UI protocol. The last is RUN_FINISHED or RUN_ERROR.' });

const AguiQuery = z.object({
  workflow_version: VersionText.optional().describe(
    'Of a stored agent, for a new run. By default the highest active one.',
  ),
});

/** A resume makes its `runId` another name for the run without starting one, so the id is checked ahead of both. */
const postWithCheckedRunId: Route['handler'] = (dependencies) => async (req, res, next) => {
  const sent = queryOf(req);
  const query = sent.ok ? checked(AguiQuery, sent.value) : sent;
  if (!query.ok) return refuse(res, query.refusal);
  const post = postAgui(dependencies, query.value.workflow_version || undefined);
  const runId: unknown = req.body?.runId;
  const chosen = await checkChosenRunId(dependencies.context, callerOf(res), typeof runId === 'string' ? runId : '');
  return chosen.ok ? post(req, res, next) : refuse(res, chosen.refusal);
};

/** It validates by the protocol's own rules, so its schemas here only describe. */
export const AGUI_ROUTE: Route = {
  method: 'post',
  path: '/api/agents/:agent_code/agui',
  summary: 'Talk to an agent over AG-UI.',
  byDefault: true,
  scope: 'agui',
  permission: 'run:create',
  form: 'stream',
  response: AguiEvent,
  params: z.object({ agent_code: z.string() }),
  query: AguiQuery,
  body: AguiInput,
  handler: postWithCheckedRunId,
};

export const AGUI_ROUTES: Route[] = [
  AGUI_ROUTE,
  {
    method: 'get',
    path: '/api/runs/:id/stream',
    summary: 'Attach to a run as an AG-UI stream.',
    byDefault: true,
    scope: 'agui',
    permission: 'run:read',
    form: 'stream',
    response: AguiEvent,
    params: RunParams,
    handler: streamRun,
  },
];
