import { z } from 'zod';
import { ChosenId } from '../../aggregates/identifiers.ts';
import type { Route } from '../http/route.ts';
import { jsonRoute } from './json-route.ts';
import { TablePaging, tablePage } from './paging.ts';
import { Interrupt } from './responses.ts';

export const APPROVAL_ROUTES: Route[] = [
  jsonRoute({
    method: 'get',
    path: '/api/approvals',
    summary: 'List the open approvals and questions.',
    byDefault: true,
    permission: 'run:read',
    response: z.array(Interrupt),
    query: TablePaging.extend({ run_id: ChosenId.optional() }),
    handle: async ({ caller, query: { run_id, ...paging } }, { tables }) =>
      tablePage(await tables.listApprovals(caller, { runId: run_id }, paging)),
  }),
];
