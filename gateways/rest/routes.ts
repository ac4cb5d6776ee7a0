import { z } from 'zod';
import { postAgui, streamRun } from '../agui/routes.ts';
import { respond } from '../http/envelope.ts';
import type { Route } from '../http/route.ts';
import { APPROVAL_ROUTES } from './approvals.ts';
import { RunParams } from './run-requests.ts';
import { RUN_ROUTES } from './runs.ts';
import { THREAD_ROUTES } from './threads.ts';

const PING: Route = {
  method: 'get',
  path: '/ping',
  summary: 'Check that the server answers.',
  public: true,
  handler: () => (_req, res) => respond(res, { message: 'ping success' }),
};

/** These validate by the protocol's own rules, so their schemas here only describe. */
const AGUI_ROUTES: Route[] = [
  {
    method: 'post',
    path: '/api/agents/:agent_code/agui',
    summary: 'Talk to an agent over AG-UI.',
    params: z.object({ agent_code: z.string() }),
    body: z.looseObject({}).describe("AG-UI's RunAgentInput."),
    handler: postAgui,
  },
  {
    method: 'get',
    path: '/api/runs/:id/stream',
    summary: 'Attach to a run as an AG-UI stream.',
    params: RunParams,
    handler: streamRun,
  },
];

/** Every route that refold serves. */
export const ROUTES: readonly Route[] = [PING, ...AGUI_ROUTES, ...RUN_ROUTES, ...APPROVAL_ROUTES, ...THREAD_ROUTES];
