import { z } from 'zod';
import { Code } from '../../aggregates/identifiers.ts';
import { ok } from '../../aggregates/refusal.ts';
import { eraseThread } from '../../commands/erase.ts';
import { findThread } from '../../commands/find.ts';
import { messageRow } from '../../projections/tables/index.ts';
import type { Route } from '../http/route.ts';
import { jsonRoute } from './json-route.ts';
import { StreamPaging, streamPage, TablePaging, tablePage } from './paging.ts';
import { Message, Thread } from './responses.ts';

const ThreadParams = z.object({ id: z.string() });

export const THREAD_ROUTES: Route[] = [
  jsonRoute({
    method: 'get',
    path: '/api/threads',
    summary: 'List threads.',
    byDefault: true,
    permission: 'run:read',
    response: z.array(Thread),
    query: TablePaging.extend({ agent_code: Code.optional() }),
    handle: async ({ caller, query: { agent_code, ...paging } }, { tables }) =>
      tablePage(await tables.listThreads(caller, { agentCode: agent_code }, paging)),
  }),
  jsonRoute({
    method: 'get',
    path: '/api/threads/:id/messages',
    summary: "List a thread's messages, of all branches, oldest first.",
    byDefault: true,
    permission: 'run:read',
    response: z.array(Message),
    params: ThreadParams,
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
  jsonRoute({
    method: 'delete',
    path: '/api/threads/:id',
    summary: 'Erase the text of a thread and of its runs, for good.',
    byDefault: true,
    permission: 'run:create',
    response: z.object({ thread_id: z.string(), erased: z.boolean() }),
    outcomes: { 200: 'The text is gone.', 202: 'The erasure is under way. Ask again to see it done.' },
    params: ThreadParams,
    async handle({ caller, params }, { context }) {
      const erasure = await eraseThread(context, caller, params.id);
      if (!erasure.ok) return erasure;
      const { erased } = erasure.value;
      return ok({ data: { thread_id: params.id, erased }, status: erased ? 200 : 202 });
    },
  }),
];
