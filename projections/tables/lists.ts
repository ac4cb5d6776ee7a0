import { invalid, ok, type Result, refused } from '../../aggregates/refusal.ts';
import type { RowOf, Table } from './columns.ts';
import { parseCursor } from './cursor.ts';
import { isFault, TablesFault } from './fault.ts';
import { type Listing, readPage, sortColumns } from './page.ts';
import type { Progress } from './progress.ts';
import type { ProjectorPorts } from './projector.ts';

export const CATCH_UP_MS = 2000;
const READ_MS = 3000;
const REPORT_MS = 30_000;
/** A read can meet a swap, or tables that were dropped and that the projector then makes again. */
const TRIES = 3;

/** `stale` says that the tables could not catch up with the log in time. A page of large rows ends before its limit. */
export type Page<Row> = { rows: Row[]; nextCursor: string | null; total?: number; stale: boolean };
export type Report<Row> = Pick<Page<Row>, 'rows' | 'stale'>;
export type Paging = { limit: number; cursor?: string };

export const unreadable = (): Result<never> =>
  refused('SERVICE_UNAVAILABLE', 'The tables behind this list cannot be read now. Try again; reads by id still work.');

function inTime<Value>(reading: Promise<Value>, limitMs = READ_MS): Promise<Value> {
  return new Promise((resolve, reject) => {
    const late = (): void => reject(new TablesFault('outage', 'The database at READ_MODEL_URL does not answer.'));
    const timer = setTimeout(late, limitMs);
    reading.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Reads a page that holds all that the log holds now, or says that it does not. */
export async function list<Of extends Table>(
  { database, log, logger }: ProjectorPorts,
  progress: Progress,
  listing: Listing<Of>,
  { limit, cursor }: Paging,
): Promise<Result<Page<RowOf<Of>>>> {
  if (!Number.isSafeInteger(limit) || limit < 1) {
    return invalid({ field: 'limit', reason: 'must be a whole number from 1' });
  }
  const after = cursor === undefined ? ok(undefined) : parseCursor(cursor, sortColumns(listing));
  if (!after.ok) return after;
  const head = log.head();
  const deadlineMs = performance.now() + CATCH_UP_MS;
  for (let tries = 1; tries <= TRIES; tries++) {
    const waitMs = Math.max(deadlineMs - performance.now(), 0);
    const caughtUp = await progress.waitFor(head, waitMs, () => progress.fault !== undefined);
    if (progress.reached === undefined || progress.fault) break;
    try {
      const { position, ...page } = await inTime(readPage(database, listing, limit, after.value));
      // Tables that were swapped or refolded meanwhile stand further back than the projector knew.
      const stale = !caughtUp || (position ?? '') < ((await head) ?? '');
      if (!stale || !caughtUp || tries === TRIES) return ok({ ...page, stale });
    } catch (error) {
      const isDown = isFault(error, 'outage', 'mistake');
      // Nobody would take the fault back once the projector has ended.
      if (isDown && !progress.hasEnded) progress.fail(error);
      const level = tries === TRIES ? 'error' : 'debug';
      logger[level]({}, `Cannot read the table ${listing.table.name}. ${(error as Error).message}`);
    }
    progress.doubt();
  }
  return unreadable();
}

/** A report reads many rows, so one that is slow or fails says nothing of the database's health. */
export async function report<Row>(
  { log, logger }: ProjectorPorts,
  progress: Progress,
  read: () => Promise<Row[]>,
): Promise<Result<Report<Row>>> {
  const caughtUp = await progress.waitFor(log.head(), CATCH_UP_MS, () => progress.fault !== undefined);
  if (progress.reached === undefined || progress.fault) return unreadable();
  try {
    return ok({ rows: await inTime(read(), REPORT_MS), stale: !caughtUp });
  } catch (error) {
    logger.error({}, `Cannot read a report from the tables. ${(error as Error).message}`);
    return unreadable();
  }
}
