import { setTimeout as sleep } from 'node:timers/promises';
import type { Principal } from '../../aggregates/principal.ts';
import { ok, type Result } from '../../aggregates/refusal.ts';
import { type AgentFilter, type AgentRow, agentListing } from './agents.ts';
import type { RowOf, Table } from './columns.ts';
import type { TablesFault } from './fault.ts';
import { type Lag, LagMeter } from './lag.ts';
import {
  type ApprovalFilter,
  approvalListing,
  expiredRunListing,
  expiredThreadListing,
  type RunFilter,
  runListing,
  type TaskFilter,
  type ThreadFilter,
  taskListing,
  threadListing,
} from './listings.ts';
import { CATCH_UP_MS, list, type Page, type Paging, type Report, report, unreadable } from './lists.ts';
import type { Listing } from './page.ts';
import { Progress } from './progress.ts';
import { Projector, type ProjectorPorts } from './projector.ts';
import { type Period, readSeries, type SeriesQuery } from './run-series.ts';
import type { InterruptRow, RunRow, ThreadRow } from './schema.ts';
import { userListing, type users } from './users.ts';

export type { ReadDatabase } from './database.ts';
export { type RebuildProgress, rebuildTables } from './rebuild.ts';
export { interruptRow, runRow, stepRows } from './run-rows.ts';
export type { InterruptRow, MessageRow, RunRow, StepRow, ThreadRow } from './schema.ts';
export { messageRow } from './thread-rows.ts';
export type { Page, Paging };

/** A commit that takes longer is cut off, and folded again at the next start. */
const STOP_MS = 500;

/** A list holds only what `who` may see, and is refused with SERVICE_UNAVAILABLE if the tables cannot be read. */
export interface Tables {
  /** Newest first. */
  listRuns(who: Principal, filter: RunFilter, paging: Paging): Promise<Result<Page<RunRow>>>;
  /** Newest first. */
  listThreads(who: Principal, filter: ThreadFilter, paging: Paging): Promise<Result<Page<ThreadRow>>>;
  /** An agent's runs on threads, last changed first, with their total. The filter says whose. */
  listTasks(filter: TaskFilter, paging: Paging): Promise<Result<Page<RunRow>>>;
  /** The open questions for a person, oldest call first. */
  listApprovals(who: Principal, filter: ApprovalFilter, paging: Paging): Promise<Result<Page<InterruptRow>>>;
  /** The stored agents, by code. */
  listAgents(who: Principal, filter: AgentFilter, paging: Paging): Promise<Result<Page<AgentRow>>>;
  listUsers(who: Principal, paging: Paging): Promise<Result<Page<RowOf<typeof users>>>>;
  /** The ids of threads last updated, or of threadless runs ended, before the time and not yet erased. Oldest first. */
  listExpired(kind: 'thread' | 'run', before: string, paging: Paging): Promise<Result<Page<string>>>;
  /** The runs that `who` may see, summed up by period. */
  runSeries(who: Principal, query: SeriesQuery): Promise<Result<Report<Period>>>;
  /** Waits until the tables hold all that the log holds now. False if they do not get there in time. */
  caughtUp(timeoutMs?: number): Promise<boolean>;
  /** It asks nothing of the read database, so it answers during an outage. */
  lag(): Promise<Lag>;
  /** Why the database cannot be used, if it cannot. It waits at most this long for the first look at it. */
  fault(timeoutMs: number): Promise<TablesFault | undefined>;
  /** Closes the database too. */
  stop(): Promise<void>;
}

/** Returns at once: the tables are made and filled in the background, so a database that is down delays no run. */
export function startTables(ports: ProjectorPorts): Tables {
  const { database, log } = ports;
  const progress = new Progress();
  const lag = new LagMeter(log, progress);
  const stopping = new AbortController();
  const projecting = new Projector(ports, progress, lag).run(stopping.signal);
  let stopped: Promise<void> | undefined;

  const page = async <Of extends Table>(listing: Listing<Of>, paging: Paging): Promise<Result<Page<RowOf<Of>>>> =>
    stopped ? unreadable() : list(ports, progress, listing, paging);

  async function ids<Of extends Table>(listing: Listing<Of>, paging: Paging): Promise<Result<Page<string>>> {
    const found = await page(listing, paging);
    const key = listing.table.key[0] as keyof RowOf<Of>;
    return found.ok ? ok({ ...found.value, rows: found.value.rows.map((row) => row[key] as string) }) : found;
  }

  async function stop(): Promise<void> {
    stopping.abort();
    progress.end();
    await Promise.race([projecting, sleep(STOP_MS, undefined, { ref: false })]);
    await database.close();
    await projecting;
  }

  return {
    listRuns: (who, filter, paging) => page(runListing(database.dialect, who, filter), paging),
    listThreads: (who, filter, paging) => page(threadListing(who, filter), paging),
    listTasks: (filter, paging) => page(taskListing(database.dialect, filter), paging),
    listApprovals: (who, filter, paging) => page(approvalListing(who, filter), paging),
    listAgents: (who, filter, paging) => page(agentListing(who, filter), paging),
    listUsers: (who, paging) => page(userListing(who), paging),
    listExpired: (kind, before, paging) =>
      kind === 'thread'
        ? ids(expiredThreadListing(database.dialect, before), paging)
        : ids(expiredRunListing(database.dialect, before), paging),
    runSeries: async (who, query) =>
      stopped ? unreadable() : report(ports, progress, () => readSeries(database, who, query)),
    caughtUp: (timeoutMs = CATCH_UP_MS) => progress.waitFor(log.head(), timeoutMs),
    lag: () => lag.measure(),
    async fault(timeoutMs) {
      await progress.until(() => progress.reached !== undefined || progress.fault !== undefined, timeoutMs);
      return progress.fault;
    },
    stop: () => (stopped ??= stop()),
  };
}
