import { RUN_STATUSES, type RunStatus } from '../../aggregates/run/state.ts';
import type { RunRow, Tables } from '../../projections/tables/index.ts';
import type { RunFilter } from '../../projections/tables/listings.ts';
import { DEV_USER } from './dev-user.ts';
import { accepted, Mistake } from './exit.ts';
import { momentOf } from './moment.ts';
import { warn } from './terminal.ts';

/** The flags that `selectingRuns` in program.ts adds to a command. */
export type RunFilterOptions = {
  agent?: string;
  status?: string;
  thread?: string;
  tenant?: string;
  release?: string;
  since?: string;
  before?: string;
  limit?: number;
};

/** With no server running, this process may be the one that fills the tables. */
const CATCH_UP_MS = 30_000;

function statusOf(text: string): RunStatus {
  const status = RUN_STATUSES.find((known) => known === text.toLowerCase());
  if (!status) throw new Mistake(`--status must be one of ${RUN_STATUSES.join(', ')}.`);
  return status;
}

export function runFilterOf(
  { agent, status, thread, tenant, release, since, before }: RunFilterOptions,
  nowMs = Date.now(),
): RunFilter {
  return {
    agentCode: agent,
    threadId: thread,
    tenant,
    release,
    status: status === undefined ? undefined : statusOf(status),
    createdFrom: since === undefined ? undefined : momentOf('--since', since, nowMs),
    createdBefore: before === undefined ? undefined : momentOf('--before', before, nowMs),
  };
}

export const isFiltered = (filter: RunFilter): boolean => Object.values(filter).some((value) => value !== undefined);

/** For a command that takes either. A filter that ids made void would be a trap. */
export function refuseIdsWithFilters(ids: readonly string[], filter: RunFilter): void {
  if (ids.length > 0 && isFiltered(filter)) throw new Mistake('Give run ids or filters, not both.');
}

/** Every user's runs, newest first, read a page at a time. */
export async function* matchingRuns(tables: Tables, filter: RunFilter, limit = Infinity): AsyncGenerator<RunRow> {
  if (!(await tables.caughtUp(CATCH_UP_MS))) warn('The tables are behind the log, so the newest runs may be missing.');
  let cursor: string | undefined;
  let left = limit;
  do {
    const page = accepted(await tables.listRuns(DEV_USER, filter, { limit: Math.min(left, 1000), cursor }));
    yield* page.rows;
    left -= page.rows.length;
    cursor = page.nextCursor ?? undefined;
  } while (cursor !== undefined && left > 0);
}
