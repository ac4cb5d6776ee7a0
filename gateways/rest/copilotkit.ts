import { z } from 'zod';
import { ChosenId } from '../../aggregates/identifiers.ts';
import { checked } from '../../aggregates/refusal.ts';
import { stopThread } from '../../commands/cancel-run.ts';
import { streamThread } from '../agui/routes.ts';
import { callerOf } from '../http/caller.ts';
import { refuse } from '../http/envelope.ts';
import type { Route } from '../http/route.ts';
import { pageOfAgents } from './agents/reading.ts';
import { AGUI_ROUTE } from './agui.ts';

const RUNTIME_PATH = '/api/copilotkit';
/** The release of CopilotKit's runtime whose routes these are. */
const RUNTIME_VERSION = '1.85.0';
const MAX_AGENTS_LISTED = 1000;

const Info = z.object({
  version: z.string(),
  mode: z.literal('sse'),
  agents: z.record(z.string(), z.object({ name: z.string(), description: z.string() })),
  telemetryDisabled: z.literal(true),
});

/** The client sends a whole run input. The rest is ignored, so that connecting can never start or answer a run. */
const ConnectBody = z.object({ threadId: ChosenId });

const StopBody = z.strictObject({ runId: ChosenId.optional() });

/** What CopilotKit's client asks of its own runtime. */
export const COPILOTKIT_ROUTES: Route[] = [
  {
    method: 'get',
    path: `${RUNTIME_PATH}/info`,
    summary: 'Tell CopilotKit which agents you may start.',
    byDefault: true,
    permission: 'agent:read',
    form: 'bare',
    response: Info,
    handler: (dependencies) => async (_req, res) => {
      const page = await pageOfAgents(dependencies, callerOf(res), true, { limit: MAX_AGENTS_LISTED });
      if (!page.ok) return refuse(res, page.refusal);
      const agents = Object.fromEntries(
        page.value.rows.map(({ agent_code, name, description }) => [agent_code, { name, description }]),
      );
      res.json({ version: RUNTIME_VERSION, mode: 'sse', agents, telemetryDisabled: true } satisfies z.infer<
        typeof Info
      >);
    },
  },
  { ...AGUI_ROUTE, path: `${RUNTIME_PATH}/agent/:agent_code/run`, summary: 'Talk to an agent from CopilotKit.' },
  {
    method: 'post',
    path: `${RUNTIME_PATH}/agent/:agent_code/connect`,
    summary: "Restore a CopilotKit page: a thread's history, and then all that is under way on it.",
    byDefault: true,
    scope: 'agui',
    permission: 'run:read',
    form: 'stream',
    response: AGUI_ROUTE.response,
    params: AGUI_ROUTE.params,
    body: ConnectBody,
    handler: (dependencies) => async (req, res) => {
      const body = checked(ConnectBody, req.body);
      return body.ok ? streamThread(dependencies, res, body.value.threadId) : refuse(res, body.refusal);
    },
  },
  {
    method: 'post',
    path: `${RUNTIME_PATH}/agent/:agent_code/stop/:thread_id`,
    summary: "Cancel the run that a CopilotKit page names, or else the one that has its thread's turn.",
    byDefault: true,
    scope: 'agui',
    permission: 'run:create',
    form: 'bare',
    response: z.object({ stopped: z.boolean() }),
    params: z.object({ agent_code: z.string(), thread_id: z.string() }),
    body: StopBody,
    handler:
      ({ context }) =>
      async (req, res) => {
        const body = checked(StopBody, req.body);
        if (!body.ok) return refuse(res, body.refusal);
        const stopped = await stopThread(context, callerOf(res), String(req.params.thread_id), body.value.runId);
        if (!stopped.ok) return refuse(res, stopped.refusal);
        res.json({ stopped: stopped.value });
      },
  },
];
