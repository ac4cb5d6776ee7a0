import { z } from 'zod';
import { ok } from '../../aggregates/refusal.ts';
import type { Route } from '../http/route.ts';
import { jsonRoute, publicJsonRoute } from './json-route.ts';

const Projector = z.object({
  caught_up: z.boolean().describe('Whether the tables hold all that the log holds.'),
  behind_ms: z.number().describe('How far the tables are behind the log.'),
  stopped: z.boolean().describe("Whether the projector has given up. The server's log says why."),
});

export const HEALTH_ROUTES: Route[] = [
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
