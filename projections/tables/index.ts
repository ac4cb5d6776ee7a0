import type { Principal } from '../../aggregates/principal.ts';
import { invalid, ok, type Result, refused } from '../../aggregates/refusal.ts';
import type { RowOf, Table } from './columns.ts';
import { parseCursor } from './cursor.ts';
import {
  type ApprovalFilter,
  approvalListing,
  type RunFilter,
  runListing,
  type ThreadFilter,
  threadListing,
} from './listings.ts';
import { type Listing, readPage, sortColumns } from './page.ts';
import { Progress } from './progress.ts';
import { type ProjectorPorts, project } from './projector.ts';
import type { InterruptRow, RunRow, ThreadRow } from './schema.ts';

export type { ReadDatabase } from './database.ts';
export { interruptRow, runRow, stepRows } from './run-rows.ts';
export type { InterruptRow, MessageRow, RunRow, StepRow, ThreadRow } from './schema.ts';
export { messageRow } from './thread-rows.ts';

const CATCH_UP_MS = 2000;

/** `stale` says that the tables could not catch up with the log in time. A page of large rows ends before its limit. */
export type Page<Row> = { rows: Row[]; nextCursor: string | null; stale: boolean };
export type Paging = { limit: number; cursor?: string };

/** A list holds only what `who` may see, and is refused with SERVICE_UNAVAILABLE if the tables cannot be read. */
export interface Tables {
  /** Newest first. */
  listRuns(who: Principal, filter: RunFilter, paging: Paging): Promise<Result<Page<RunRow>>>;
  /** Newest first. */
  listThreads(who: Principal, filter: ThreadFilter, paging: Paging): Promise<Result<Page<ThreadRow>>>;
  /** The open questions for a person, oldest call first. */
  listApprovals(who: Principal, filter: ApprovalFilter, paging: Paging): Promise<Result<Page<InterruptRow>>>;
  /** Waits until the tables hold all that the log holds now. False if they do not get there in time. */
  caughtUp(timeoutMs?: number): Promise<boolean>;
  /** Closes the database too. */
  stop(): Promise<void>;
}

const unreadable = (): Result<never> =>
  refused('SERVICE_UNAVAILABLE', 'The tables behind this list cannot be read now. Try again; reads by id still work.');

/** Returns at once: the tables are made and filled in the background, so a database that is down delays no run. */
export function startTables(ports: ProjectorPorts): Tables {
  const { database, log, logger } = ports;
  const progress = new Progress();
  const stopping = new AbortController();
  const projecting = project(ports, progress, stopping.signal);
  let stopped: Promise<void> | undefined;

  const caughtUp = (timeoutMs = CATCH_UP_MS): Promise<boolean> => progress.waitFor(log.head(), timeoutMs);

  async function list<Of extends Table>(listing: Listing<Of>, paging: Paging): Promise<Result<Page<RowOf<Of>>>> {
    const { limit, cursor } = paging;
    if (!Number.isSafeInteger(limit) || limit < 1) {
      return invalid({ field: 'limit', reason: 'must be a whole number from 1' });
    }
    const after = cursor === undefined ? ok(undefined) : parseCursor(cursor, sortColumns(listing));
    if (!after.ok) return after;
    const stale = !(await caughtUp());
    if (!progress.isReadable || stopped) return unreadable();
    try {
      return ok({ ...(await readPage(database, listing, limit, after.value)), stale });
    } catch (err) {
      logger.error({ err }, `Cannot read the table ${listing.table.name}.`);
      return unreadable();
    }
  }

  return {
    listRuns: (who, filter, paging) => list(runListing(who, filter), paging),
    listThreads: (who, filter, paging) => list(threadListing(who, filter), paging),
    listApprovals: (who, filter, paging) => list(approvalListing(who, filter), paging),
    caughtUp,
    stop() {
      stopping.abort();
      progress.end();
      stopped ??= projecting.then(() => database.close());
      return stopped;
    },
  };
}
