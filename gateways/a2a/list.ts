import { type ListTasksRequest, type ListTasksResponse, Task, TaskState, taskStateFromJSON } from '@a2a-js/sdk';
import { z } from 'zod';
import { invalid, problemsOf, refused } from '../../aggregates/refusal.ts';
import { findTask } from '../../commands/tasks/caller.ts';
import { findPublished } from '../../commands/tasks/published.ts';
import type { TaskFilter } from '../../projections/tables/listings.ts';
import type { Call } from './call.ts';
import { errorOf, orThrow } from './errors.ts';
import { taskOf } from './task-view.ts';

const DEFAULT_PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 100;

const FILTER_OF: Partial<Record<TaskState, Pick<TaskFilter, 'statuses' | 'hasStarted'>>> = {
  [TaskState.TASK_STATE_UNSPECIFIED]: {},
  [TaskState.TASK_STATE_SUBMITTED]: { statuses: ['queued'], hasStarted: false },
  [TaskState.TASK_STATE_WORKING]: { statuses: ['queued', 'running', 'waiting_external'], hasStarted: true },
  [TaskState.TASK_STATE_INPUT_REQUIRED]: { statuses: ['waiting_input'] },
  [TaskState.TASK_STATE_COMPLETED]: { statuses: ['success'] },
  [TaskState.TASK_STATE_FAILED]: { statuses: ['failed'] },
  [TaskState.TASK_STATE_CANCELED]: { statuses: ['cancelled'] },
};

const Query = z.object({
  contextId: z.string(),
  pageToken: z.string(),
  status: z.number().min(0, 'is not a state of a task'),
  pageSize: z.int().min(1).max(MAX_PAGE_SIZE).default(DEFAULT_PAGE_SIZE),
  statusTimestampAfter: z.iso
    .datetime({ offset: true })
    .transform((time) => new Date(time).toISOString())
    .pipe(z.iso.datetime())
    .optional(),
});

const BAD_TOKEN = invalid({ field: 'pageToken', reason: 'must be a nextPageToken that this list gave' });
const BEHIND = refused('SERVICE_UNAVAILABLE', 'The list is behind the tasks. Try again; reads by id still work.');

/** The specification's example of a query has `status=working`, which the SDK does not read. */
function stateAsked({ res }: Call, { status }: ListTasksRequest): TaskState {
  if (status !== TaskState.UNRECOGNIZED) return status;
  return taskStateFromJSON(`TASK_STATE_${String(res.req.query.status).toUpperCase().replace('-', '_')}`);
}

/** The tables say which tasks, and the log how each stands. */
export async function listTasks(call: Call, request: ListTasksRequest): Promise<ListTasksResponse> {
  const { dependencies, caller, agentCode } = call;
  const status = stateAsked(call, request);
  const query = Query.safeParse({ ...request, status });
  if (!query.success) throw errorOf(invalid(...problemsOf(query.error)).refusal);
  const { pageSize, statusTimestampAfter: updatedFrom } = query.data;
  const whose = caller.peer?.trusted ? { sentBy: caller.peer.agentCode } : { owner: caller.principal };
  const inState = FILTER_OF[status] ?? { statuses: [] };
  const page = await dependencies.tables.listTasks(
    { ...whose, ...inState, agentCode, threadId: request.contextId || undefined, updatedFrom },
    { limit: pageSize, cursor: request.pageToken || undefined },
  );
  if (!page.ok) throw errorOf((page.refusal.code === 'VALIDATION_FAILED' ? BAD_TOKEN : page).refusal);
  const { rows, nextCursor, total = 0, stale } = page.value;
  if (stale) throw errorOf(BEHIND.refusal);
  // The tasks of an agent that has since gone are still listed.
  if (total === 0) orThrow(await findPublished(dependencies.context, agentCode, caller.principal));
  const found = await Promise.all(rows.map(({ run_id }) => findTask(dependencies.context, caller, agentCode, run_id)));
  const tasks = found.flatMap((run) => (run.ok ? [taskOf(run.value, request.historyLength)] : []));
  return {
    tasks: tasks.map((task) => Task.fromJSON(request.includeArtifacts ? task : { ...task, artifacts: [] })),
    nextPageToken: nextCursor ?? '',
    pageSize,
    totalSize: total,
  };
}
