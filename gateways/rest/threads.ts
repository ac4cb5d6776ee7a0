import { z } from 'zod';
import { Code } from '../../aggregates/identifiers.ts';
import { findThread } from '../../commands/find.ts';
import { messageRow } from '../../projections/tables/index.ts';
import type { Route } from '../http/route.ts';
import { jsonRoute } from './json-route.ts';
import { StreamPaging, streamPage, TablePaging, tablePage } from './paging.ts';

export const THREAD_ROUTES: Route[] = [
  jsonRoute({
    method: 'get',
    path: '/api/threads',
    summary: 'List threads.',
    query: TablePaging.extend({ agent_code: Code.optional() }),
    handle: async ({ caller, query: { agent_code, ...paging } }, { tables }) =>
      tablePage(await tables.listThreads(caller, { agentCode: agent_code }, paging)),
  }),
  jsonRoute({
    method: 'get',
    path: '/api/threads/:id/messages',
    summary: "List a thread's messages, of all branches, oldest first.",
    params: z.object({ id: z.string() }),
    query: StreamPaging,
    async handle({ caller, params, query }, { context }) {
      const thread = await findThread(context, caller, params.id);
      if (!thread.ok) return thread;
      const { id, owner, entries } = thread.value;
      const remaining = entries.slice(query.cursor).toSeq();
      return streamPage(
        remaining.map((entry) => messageRow(id, owner, entry)),
        query,
      );
    },
  }),
];
