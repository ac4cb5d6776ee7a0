import { EventType } from '@ag-ui/core';
import { z } from 'zod';
import { checkChosenRunId } from '../../commands/start-run.ts';
import { AguiInput } from '../agui/input.ts';
import { postAgui, streamRun } from '../agui/routes.ts';
import { callerOf } from '../http/caller.ts';
import { refuse } from '../http/envelope.ts';
import type { Route } from '../http/route.ts';
import { RunParams } from './run-requests.ts';

const AguiEvent = z
  .looseObject({ type: z.enum(EventType) })
  .meta({ id: 'AguiEvent', description: 'An event of the AG-UI protocol. The last is RUN_FINISHED or RUN_ERROR.' });

/** A resume makes its `runId` another name for the run without starting one, so the id is checked ahead of both. */
const postWithCheckedRunId: Route['handler'] = (dependencies) => {
  const post = postAgui(dependencies);
  return async (req, res, next) => {
    const runId: unknown = req.body?.runId;
    const chosen = await checkChosenRunId(dependencies.context, callerOf(res), typeof runId === 'string' ? runId : '');
    return chosen.ok ? post(req, res, next) : refuse(res, chosen.refusal);
  };
};

/** These validate by the protocol's own rules, so their schemas here only describe. */
export const AGUI_ROUTES: Route[] = [
  {
    method: 'post',
    path: '/api/agents/:agent_code/agui',
    summary: 'Talk to an agent over AG-UI.',
    permission: 'run:create',
    form: 'stream',
    response: AguiEvent,
    params: z.object({ agent_code: z.string() }),
    body: AguiInput,
    handler: postWithCheckedRunId,
  },
  {
    method: 'get',
    path: '/api/runs/:id/stream',
    summary: 'Attach to a run as an AG-UI stream.',
    permission: 'run:read',
    form: 'stream',
    response: AguiEvent,
    params: RunParams,
    handler: streamRun,
  },
];
