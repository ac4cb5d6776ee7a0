import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import type { EventLog, Logger } from '../ports.ts';
import { ALL_TABLES } from './all-tables.ts';
import { batcher } from './batch.ts';
import { type Checkpoint, checkpointAfter, START } from './checkpoint.ts';
import type { ReadDatabase, Session } from './database.ts';
import { isContention, TablesFault } from './fault.ts';
import { createNext, dropSpares, indexNext, NEXT, swapInNext } from './layout.ts';
import { applyWrites, type Writes } from './writes.ts';

const PAGE_EVENTS = 2000;
const RETRY_MS = 100;
const PATIENCE_MS = 120_000;
/** A server holds the lock for a moment when it clears up after a rebuild. */
const LOCK_TRIES = 20;

/** The log has no count, so `fraction` is of its time: from the first event to the last. */
export type RebuildProgress = {
  stage: 'folding' | 'indexing' | 'swapping';
  events: number;
  fraction: number;
  /** While folding: the time of the latest event so far. */
  upTo?: string;
};

export type RebuildPorts = {
  database: ReadDatabase;
  log: EventLog;
  logger: Logger;
  onProgress?: (progress: RebuildProgress) => void;
};

/** Waits its turn behind projectors and long queries, without holding up the lists that would queue behind it. */
async function patiently<Value>(work: () => Promise<Value>): Promise<Value> {
  const deadlineMs = performance.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!isContention(error) || performance.now() > deadlineMs) throw error;
      await sleep(RETRY_MS);
    }
  }
}

async function lockOutOthers(session: Session): Promise<void> {
  for (let tries = 0; tries < LOCK_TRIES; tries++) {
    if (await session.lock('rebuild')) return;
    await sleep(RETRY_MS);
  }
  throw new TablesFault('contention', 'Another rebuild of these tables is under way. Let it finish.');
}

/** Gives how far through the log's time an event is. */
async function timelineOf(log: EventLog): Promise<(at: string) => number> {
  const [[first], last] = await Promise.all([log.readAll(null, 1), log.last()]);
  const startMs = Date.parse(first?.event.at ?? '');
  const endMs = Date.parse(last?.event.at ?? '');
  return (at) => (Date.parse(at) - startMs) / (endMs - startMs);
}

/** Fills the next tables. */
class Refold {
  checkpoint: Checkpoint = START;
  events = 0;
  readonly #session: Session;
  readonly #log: EventLog;
  readonly #batchesOf: ReturnType<typeof batcher>;

  constructor(session: Session, log: EventLog) {
    this.#session = session;
    this.#log = log;
    this.#batchesOf = batcher(log, session.dialect);
  }

  /** Goes as far as the log goes now. One batch is folded while the one before it is written. */
  async catchUp(onBatch?: (at: string) => void): Promise<void> {
    const head = (await this.#log.head()) ?? '';
    let writing = Promise.resolve();
    try {
      while ((this.checkpoint.position ?? '') < head) {
        const page = await this.#log.readAll(this.checkpoint.position, PAGE_EVENTS);
        if (page.length === 0) break;
        await setImmediate();
        for await (const { writes, events } of this.#batchesOf(page)) {
          await writing;
          writing = this.#write(writes);
          // Its failure is met at the next await.
          writing.catch(() => {});
          this.checkpoint = checkpointAfter(this.checkpoint, events);
          this.events += events.length;
          onBatch?.(events.at(-1)?.event.at ?? '');
          await setImmediate();
        }
      }
    } finally {
      await writing;
    }
  }

  #write(writes: Writes): Promise<void> {
    const { sql, dialect } = this.#session;
    return patiently(() => sql.transaction().execute((transaction) => applyWrites(transaction, dialect, writes, NEXT)));
  }
}

async function refoldAndSwap(session: Session, { log, onProgress }: RebuildPorts): Promise<number> {
  const fractionAt = await timelineOf(log);
  const refold = new Refold(session, log);
  let fraction = 0;
  const tell = (stage: RebuildProgress['stage'], reached: number, upTo?: string): void => {
    fraction = Math.min(Math.max(fraction, reached || 0), 1);
    onProgress?.({ stage, events: refold.events, fraction, upTo });
  };

  await patiently(() => dropSpares(session).then(() => createNext(session)));
  await refold.catchUp((at) => tell('folding', fractionAt(at), at));
  tell('indexing', 1);
  for (const table of ALL_TABLES) await patiently(() => indexNext(session, table));
  tell('swapping', 1);
  // On MySQL a try can fail after the tables have changed places, so no more is written between tries.
  await refold.catchUp();
  await patiently(() => swapInNext(session, refold.checkpoint));
  return refold.events;
}

/** Refolds the log beside the live tables, and swaps them. Projectors go on from the new checkpoint by themselves. */
export function rebuildTables(ports: RebuildPorts): Promise<{ events: number }> {
  return ports.database.inSession(async (session) => {
    await lockOutOthers(session);
    try {
      return { events: await refoldAndSwap(session, ports) };
    } finally {
      await patiently(() => dropSpares(session)).catch((error: Error) =>
        ports.logger.debug({}, `The next server to run will drop the spare tables. ${error.message}`),
      );
    }
  });
}
