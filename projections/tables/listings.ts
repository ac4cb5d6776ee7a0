import { sql } from 'kysely';
import type { Owner, Principal } from '../../aggregates/principal.ts';
import { RUN_STATUSES, type RunStatus } from '../../aggregates/run/state.ts';
import type { Dialect } from './database.ts';
import { encodeValue } from './encoding.ts';
import type { Listing } from './page.ts';
import { APPROVAL_ORDER, interrupts, RUN_ORDER, runs, TASK_ORDER, THREAD_ORDER, threads } from './schema.ts';
import { type Condition, equals, isOneOf, maySeeInterrupt, maySeeRow } from './visibility.ts';

export type RunFilter = {
  threadId?: string;
  agentCode?: string;
  status?: RunStatus;
  hasEnded?: boolean;
  /** It narrows what the caller may see, and never widens it. */
  tenant?: string;
  release?: string;
  /** As `toISOString` writes it. A run of this very millisecond is included. */
  createdFrom?: string;
  createdBefore?: string;
};
export type ThreadFilter = { agentCode?: string };
export type TaskFilter = ({ owner: Owner } | { sentBy: string }) & {
  agentCode: string;
  threadId?: string;
  statuses?: RunStatus[];
  hasStarted?: boolean;
  updatedFrom?: string;
};
export type ApprovalFilter = { runId?: string };

const ENDED: RunStatus[] = ['success', 'failed', 'cancelled'];
const UNFINISHED = RUN_STATUSES.filter((status) => !ENDED.includes(status));

const isKept = equals('erased_at', undefined);
/** The same, written so that no planner leaves the list's own index for the one that retention uses. */
const isListed: Condition = sql`(case when erased_at is null then 1 else 0 end) <> 0`;

const matching = (filter: Record<string, string | undefined>): Condition[] =>
  Object.entries(filter).flatMap(([column, value]) => (value === undefined ? [] : [equals(column, value)]));

const isBefore = (dialect: Dialect, column: string, time: string): Condition =>
  sql`${sql.ref(column)} < ${encodeValue(dialect, runs.columns.created_at, time)}`;

const isFrom = (dialect: Dialect, column: string, time: string): Condition =>
  sql`${sql.ref(column)} >= ${encodeValue(dialect, runs.columns.created_at, time)}`;

export function runListing(dialect: Dialect, who: Principal, filter: RunFilter): Listing<typeof runs> {
  const { threadId, agentCode, status, tenant, release, createdFrom, createdBefore } = filter;
  const where = [
    maySeeRow(who),
    isListed,
    ...matching({ thread_id: threadId, agent_code: agentCode, status, tenant, app_release: release }),
  ];
  if (filter.hasEnded !== undefined) where.push(isOneOf('status', filter.hasEnded ? ENDED : UNFINISHED));
  if (createdFrom !== undefined) where.push(isFrom(dialect, 'created_at', createdFrom));
  if (createdBefore !== undefined) where.push(isBefore(dialect, 'created_at', createdBefore));
  return { table: runs, order: RUN_ORDER, direction: 'desc', where };
}

export const threadListing = (who: Principal, { agentCode }: ThreadFilter): Listing<typeof threads> => ({
  table: threads,
  order: THREAD_ORDER,
  direction: 'desc',
  where: [maySeeRow(who), isListed, ...matching({ agent_code: agentCode })],
});

export const approvalListing = (who: Principal, { runId }: ApprovalFilter): Listing<typeof interrupts> => ({
  table: interrupts,
  order: APPROVAL_ORDER,
  direction: 'asc',
  where: [
    maySeeInterrupt(who),
    isOneOf('reason', ['tool_call', 'tool_outcome_unknown', 'input_required']),
    ...matching({ status: 'open', run_id: runId }),
    // A local child's question is listed once, at the run that has the call.
    ...(runId === undefined ? [equals('child_run_id', undefined)] : []),
  ],
});

export function taskListing(dialect: Dialect, filter: TaskFilter): Listing<typeof runs> {
  const { agentCode, threadId, statuses, hasStarted, updatedFrom } = filter;
  const where: Condition[] =
    'owner' in filter
      ? [equals('tenant', filter.owner.tenant), equals('user_id', filter.owner.id)]
      : [equals('sent_by', filter.sentBy)];
  where.push(
    isListed,
    sql`(thread_id is not null or sent_by is not null)`,
    ...matching({ agent_code: agentCode, thread_id: threadId }),
  );
  if (statuses) where.push(isOneOf('status', statuses));
  if (hasStarted !== undefined) where.push(hasStarted ? sql`started_at is not null` : sql`started_at is null`);
  if (updatedFrom !== undefined) where.push(isFrom(dialect, 'updated_at', updatedFrom));
  return { table: runs, order: TASK_ORDER, direction: 'desc', where, counts: true };
}

/** A thread that is updated between two pages moves out of this list, so its order need not be fixed. */
export const expiredThreadListing = (dialect: Dialect, before: string): Listing<typeof threads> => ({
  table: threads,
  order: ['updated_at', 'thread_id'],
  direction: 'asc',
  where: [isKept, isBefore(dialect, 'updated_at', before)],
});

export const expiredRunListing = (dialect: Dialect, before: string): Listing<typeof runs> => ({
  table: runs,
  order: ['finished_at', 'run_id'],
  direction: 'asc',
  where: [equals('thread_id', undefined), isKept, isBefore(dialect, 'finished_at', before)],
});
