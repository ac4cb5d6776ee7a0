import { z } from 'zod';
import { ok, refused } from '../../aggregates/refusal.ts';
import type { Route } from '../http/route.ts';
import { jsonRoute, publicJsonRoute } from './json-route.ts';

const Projector = z.object({
  caught_up: z.boolean().describe('Whether the tables hold all that the log holds.'),
  behind_ms: z.number().describe('How far the tables are behind the log.'),
  stopped: z.boolean().describe("Whether the projector has given up. The server's log says why."),
});

const Status = z.object({ status: z.literal('ok') });
const WELL = ok({ data: { status: 'ok' } });
const NOT_READY = refused('SERVICE_UNAVAILABLE', 'This node is not ready. Try another, or try again.');

export const METRICS_ROUTE: Route = {
  method: 'get',
  path: '/metrics',
  summary: "Read this node's metrics, as Prometheus text.",
  public: true,
  form: 'text',
  response: z.string(),
  handler:
    ({ metrics }) =>
    async (_req, res) =>
      void res.type('text/plain; version=0.0.4').send(await metrics?.scrape()),
};

export const HEALTH_ROUTES: Route[] = [
  METRICS_ROUTE,
  publicJsonRoute({
    method: 'get',
    path: '/healthz',
    summary: 'Check that the process lives.',
    response: Status,
    handle: async () => WELL,
  }),
  publicJsonRoute({
    method: 'get',
    path: '/readyz',
    summary: 'Check that this node can take work: it is not stopping, and its event store answers.',
    response: Status,
    alsoFails: [503],
    handle: async (_request, { draining, storeAnswers }) =>
      !draining.aborted && (await storeAnswers()) ? WELL : NOT_READY,
  }),
  publicJsonRoute({
    method: 'get',
    path: '/ping',
    summary: 'Check that the server answers.',
    response: z.object({ message: z.string() }),
    handle: async () => ok({ data: { message: 'ping success' } }),
  }),
  jsonRoute({
    method: 'get',
    path: '/api/status',
    summary: 'See how far the SQL tables are behind the log.',
    permission: 'agent:manage',
    response: z.object({ projector: Projector }),
    async handle(_request, { tables }) {
      const { caughtUp, behindMs, stopped } = await tables.lag();
      return ok({ data: { projector: { caught_up: caughtUp, behind_ms: behindMs, stopped } } });
    },
  }),
];
