import { z } from 'zod';
import { missingScopes } from '../../aggregates/principal.ts';
import type { CatalogEntry } from '../../commands/ports.ts';
import type { Route } from '../http/route.ts';
import { jsonRoute } from './json-route.ts';
import { StreamPaging, streamPage } from './paging.ts';

const PublishedAgent = z
  .object({
    agent_code: z.string(),
    name: z.string().describe('Of an agent written in code, the same as agent_code.'),
    description: z.string(),
    checksum: z.string().describe("Of today's definition, as in a run's definition_checksum."),
    routes: z.object({ agui: z.string(), runs: z.string() }).describe("Where to POST, from the API's root."),
  })
  .meta({ id: 'PublishedAgent' });

const publishedAgent = ({ definition, checksum }: CatalogEntry): z.infer<typeof PublishedAgent> => ({
  agent_code: definition.agentCode,
  name: definition.agentCode,
  description: definition.description,
  checksum,
  routes: { agui: `/api/agents/${definition.agentCode}/agui`, runs: '/api/runs' },
});

export const AGENT_ROUTES: Route[] = [
  jsonRoute({
    method: 'get',
    path: '/api/agents/published',
    summary: 'List the agents that the caller may start.',
    permission: 'agent:read',
    response: z.array(PublishedAgent),
    query: StreamPaging,
    handle({ caller, query }, { context }) {
      const all = context.catalog.published();
      const startable = all.filter(({ definition }) => missingScopes(caller, definition.scopes).length === 0);
      return streamPage(startable.slice(query.cursor).map(publishedAgent), query);
    },
  }),
];
