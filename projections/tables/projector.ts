import { setTimeout as sleep } from 'node:timers/promises';
import type { StoredEvent } from '../../aggregates/stored-event.ts';
import type { EventLog, Logger } from '../ports.ts';
import { batcher } from './batch.ts';
import {
  type Checkpoint,
  checkpointAfter,
  commit,
  isSame,
  readCheckpoint,
  type Stranger,
  strangerBehind,
} from './checkpoint.ts';
import type { ReadDatabase } from './database.ts';
import { isContention, isFault, TablesFault } from './fault.ts';
import type { LagMeter } from './lag.ts';
import { dropSpares, resetTables, resetViews, survey } from './layout.ts';
import type { Progress } from './progress.ts';
import { UnappliableEvent } from './unappliable.ts';

/** The projector shares the event loop with the engine, and a few large batches cost it less than many small ones. */
const GATHER_MS = 50;
/** Under load it waits longer, so that a row is written once and not for each of its changes. No reader waits for this. */
const BUSY_GATHER_MS = 200;
const BUSY_EVENTS = 50;
const PAGE_EVENTS = 1000;
const BACKLOG_SIZE = 1024 * 1024;
const FIRST_RETRY_MS = 50;
const MAX_RETRY_MS = 1000;
/** Under a list's patience, and over the longest that a live projector leaves the tables alone. */
const TAKE_OVER_MS = 1000;
const WATCH_MS = 250;
const EAGER_WATCH_MS = 10;
const ROUND_MS = 10_000;
/** Processes that start together, and swaps, get in each other's way for a moment. */
const QUIET_CONTENTION_MS = 10_000;

export type ProjectorPorts = {
  database: ReadDatabase;
  log: EventLog;
  logger: Logger;
  /** How often it checks that the tables are all there, that no rebuild has left any behind, and how far they lag. */
  roundMs?: number;
  /** Leaves making and filling the tables to other processes, and only watches how far they are. */
  readOnly?: boolean;
  /** The most events in one batch. More are cheaper each, and keep the event loop for longer. */
  pageEvents?: number;
  relief?: Relief;
};

/** Another projector, which can be called in when there is much to do. This one stands by while that one is at work. */
export type Relief = { folded(events: number): void; readonly isAtWork: boolean };

const belongTo = (stranger: Stranger): TablesFault =>
  new TablesFault(
    'mistake',
    `The tables at READ_MODEL_URL belong to ${stranger}. Check EVENT_STORE_URL, or take them over with "refold rebuild".`,
  );

const isBacklog = (page: readonly StoredEvent[], pageEvents: number): boolean =>
  page.length * 2 >= pageEvents || page.reduce((sum, { size }) => sum + size, 0) >= BACKLOG_SIZE;

/**
 * Keeps the tables up to date. Of several, the one that loses a commit stands by, until the tables stand still behind the
 * log. No election is needed, because the checkpoint's compare-and-set makes an overlap harmless.
 */
export class Projector {
  readonly #ports: ProjectorPorts;
  readonly #progress: Progress;
  readonly #lag: LagMeter;
  #batchesOf: ReturnType<typeof batcher>;
  /** The last one that was known to be this log's. */
  #checkpoint: Checkpoint | undefined;
  #isActive: boolean;
  #wasRelieved = false;
  /** While it stands by: since when the tables have been behind the log without moving. */
  #stillSinceMs: number | undefined;
  #trouble: { retryMs: number; sinceMs: number; told?: string } | undefined;

  constructor(ports: ProjectorPorts, progress: Progress, lag: LagMeter) {
    this.#ports = ports;
    this.#progress = progress;
    this.#lag = lag;
    this.#isActive = !ports.readOnly;
    this.#batchesOf = batcher(ports.log, ports.database.dialect);
  }

  /** Until the signal aborts, the log closes or it cannot go on. It never rejects. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        if ((await this.#round()) === 'ended') break;
      } catch (err) {
        if (signal.aborted) break;
        if (err instanceof UnappliableEvent) {
          this.#ports.logger.error({ err }, `The tables have stopped following the log; runs go on. ${err.message}`);
          break;
        }
        // It rejects only for an abort, which ends the loop.
        await sleep(this.#fail(err as Error), undefined, { signal }).catch(() => {});
      }
    }
    this.#progress.end();
  }

  /** Looks the tables over, and follows the log until it is time to look again. */
  async #round(): Promise<'ended' | 'due'> {
    const doubted = this.#progress.beginRound();
    let checkpoint: Checkpoint | undefined = await this.#adopt();
    this.#progress.confirm(checkpoint.position);
    const round = new AbortController();
    const endRound = (): void => round.abort();
    doubted.addEventListener('abort', endRound);
    const timer = setTimeout(endRound, this.#ports.roundMs ?? ROUND_MS).unref();
    try {
      while (checkpoint && !doubted.aborted && !round.signal.aborted) {
        if (this.#isActive && !(await this.#isOvertaken(checkpoint, round.signal))) {
          if (!round.signal.aborted) return 'ended';
          break;
        }
        checkpoint = await this.#standBy(checkpoint);
      }
    } finally {
      clearTimeout(timer);
    }
    if (!doubted.aborted) {
      this.#recover();
      await this.#lag.report(this.#ports.logger);
    }
    return 'due';
  }

  async #strangerBehind(found: Checkpoint): Promise<Stranger | undefined> {
    if (isSame(found, this.#checkpoint)) return undefined;
    const stranger = await strangerBehind(this.#ports.log, found, this.#checkpoint !== undefined);
    if (!stranger) this.#checkpoint = found;
    return stranger;
  }

  /** The stored checkpoint, after making the tables anew if they are missing or another's. */
  async #adopt(): Promise<Checkpoint> {
    const { database, logger, readOnly } = this.#ports;
    for (;;) {
      const wereOurs = this.#progress.reached !== undefined;
      const { checkpoint: found, views, hasSpares } = await survey(database);
      const stranger = found && (await this.#strangerBehind(found));
      if (readOnly) return this.#watched(found, stranger);
      if (found && !stranger) {
        // Here and below, two live processes that each had their way would never finish, so the later one wins.
        if (views === 'missing' || (views === 'outdated' && !wereOurs)) await database.inSession(resetViews);
        if (hasSpares) await this.#sweep();
        return found;
      }
      this.#progress.disown();
      // Tables on a server may be production's, and a command run in the wrong folder must not wipe them.
      const isProtected = stranger === 'another event store' && database.dialect.name !== 'sqlite';
      if (stranger && (this.#checkpoint || wereOurs || isProtected)) {
        throw belongTo(stranger);
      }
      if (stranger) logger.info({}, `The tables were made for ${stranger}, and are being refolded from the log.`);
      else if (wereOurs) logger.warn({}, 'A table is gone, so all are being refolded from the log.');
      await database.inSession((session) => resetTables(session, found));
      this.#isActive = true;
    }
  }

  #watched(found: Checkpoint | undefined, stranger: Stranger | undefined): Checkpoint {
    if (found && !stranger) return found;
    this.#progress.disown();
    if (stranger === 'another event store') throw belongTo(stranger);
    throw new TablesFault('outage', 'No node with the role projector, or with every role, has made them yet.');
  }

  /** Takes one look at another process's work, and takes over if that has stopped. */
  async #standBy(before: Checkpoint): Promise<Checkpoint | undefined> {
    const { log, readOnly, relief } = this.#ports;
    this.#isActive = false;
    this.#wasRelieved ||= relief?.isAtWork === true;
    await Promise.all([this.#progress.pause(WATCH_MS), sleep(EAGER_WATCH_MS)]);
    if (this.#progress.hasEnded) return undefined;
    const found = await this.#rejoin();
    if (readOnly && found) this.#recover();
    if (readOnly || relief?.isAtWork || !found) return found;
    const isStill = isSame(found, before) && (found.position ?? '') < ((await log.head()) ?? '');
    const sinceMs = isStill ? (this.#stillSinceMs ?? performance.now()) : undefined;
    this.#isActive = this.#wasRelieved || (sinceMs !== undefined && performance.now() - sinceMs >= TAKE_OVER_MS);
    this.#wasRelieved = false;
    this.#stillSinceMs = this.#isActive ? undefined : sinceMs;
    return found;
  }

  /** What a killed rebuild leaves is out of erasure's reach. */
  #sweep(): Promise<void> {
    return this.#ports.database.inSession(async (session) => {
      if (await session.lock('rebuild')) await dropSpares(session);
    });
  }

  /** Where another process has moved the checkpoint to, if this one can go on from there. */
  async #rejoin(): Promise<Checkpoint | undefined> {
    const found = await readCheckpoint(this.#ports.database.sql);
    if (!found || (await this.#strangerBehind(found))) return undefined;
    this.#progress.reach(found.position);
    return found;
  }

  /** Follows the log until the subscription ends, or another process moves the checkpoint. */
  async #isOvertaken(from: Checkpoint, signal: AbortSignal): Promise<boolean> {
    const { database, log, relief, pageEvents = PAGE_EVENTS } = this.#ports;
    let checkpoint = from;
    for await (const page of log.subscribe(checkpoint.position, signal, pageEvents)) {
      if (relief?.isAtWork) return true;
      // The commit would find this out too, but only after the work of folding.
      if (!isSame(await readCheckpoint(database.sql), checkpoint)) return true;
      for await (const { writes, events } of this.#batchesOf(page)) {
        const next = checkpointAfter(checkpoint, events);
        if (!(await commit(database, checkpoint, next, writes))) return true;
        checkpoint = this.#checkpoint = next;
        this.#progress.reach(next.position);
        this.#recover();
      }
      relief?.folded(page.length);
      // The subscription reads only when it is asked, so what is appended meanwhile comes as one page.
      if (!isBacklog(page, pageEvents))
        await this.#progress.pause(page.length < BUSY_EVENTS ? GATHER_MS : BUSY_GATHER_MS);
    }
    return false;
  }

  /** Warns once of each kind of trouble, and gives the time to wait. */
  #fail(error: Error): number {
    const { database, log, logger } = this.#ports;
    this.#batchesOf = batcher(log, database.dialect);
    const isFirst = !this.#trouble;
    this.#trouble ??= { retryMs: FIRST_RETRY_MS / 2, sinceMs: performance.now() };
    const trouble = this.#trouble;
    const isUnusable = isFault(error, 'outage', 'mistake');
    const isBrief = isFault(error, 'contention') && performance.now() - trouble.sinceMs < QUIET_CONTENTION_MS;
    // A mistake that is found before any other trouble stops the start, which tells of it.
    const stopsStart = isFault(error, 'mistake') && !this.#checkpoint && isFirst;
    const kind = error instanceof TablesFault ? error.kind : 'other';
    // One failure is ordinary: another process was in the way.
    const isQuiet = (isFirst && !isUnusable) || isBrief || stopsStart || trouble.told === kind;
    if (!isQuiet) trouble.told = kind;
    logger[isQuiet ? 'debug' : 'warn']({}, `The tables are not being updated; runs go on. ${error.message}`);
    if (isUnusable) this.#progress.fail(error);
    trouble.retryMs = Math.min(trouble.retryMs * 2, isContention(error) ? 4 * FIRST_RETRY_MS : MAX_RETRY_MS);
    return trouble.retryMs;
  }

  #recover(): void {
    if (this.#trouble?.told) this.#ports.logger.info({}, 'The tables are being updated again.');
    this.#trouble = undefined;
  }
}
