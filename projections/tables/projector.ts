import { setTimeout as sleep } from 'node:timers/promises';
import type { StoredEvent } from '../../aggregates/stored-event.ts';
import type { EventLog, Logger } from '../ports.ts';
import { batcher } from './batch.ts';
import {
  type Checkpoint,
  checkpointAt,
  commit,
  findCheckpoint,
  resetTables,
  standsAt,
  strangerBehind,
} from './checkpoint.ts';
import type { ReadDatabase } from './database.ts';
import type { Progress } from './progress.ts';
import { UnappliableEvent } from './unappliable.ts';

/** The projector shares the event loop with the engine, and a few large batches cost it less than many small ones. */
const GATHER_MS = 50;
const BACKLOG_EVENTS = 500;
const BACKLOG_SIZE = 1024 * 1024;
const FIRST_RETRY_MS = 50;
const MAX_RETRY_MS = 5000;

export type ProjectorPorts = { database: ReadDatabase; log: EventLog; logger: Logger };

class TablesTaken extends Error {
  override readonly name = 'TablesTaken';
}

const isBacklog = (page: readonly StoredEvent[]): boolean =>
  page.length >= BACKLOG_EVENTS || page.reduce((sum, { size }) => sum + size, 0) >= BACKLOG_SIZE;

/** The stored checkpoint, after making the tables anew if they are missing or another's. */
async function adoptTables({ database, log, logger }: ProjectorPorts, progress: Progress): Promise<Checkpoint> {
  for (;;) {
    const found = await findCheckpoint(database.sql);
    const stranger = found && (await strangerBehind(log, found));
    if (found && !stranger) return found;
    // Two live processes that each took the tables back would never finish, so the one that started last keeps them.
    const wereOurs = progress.isReadable;
    progress.disown();
    if (stranger && wereOurs) {
      throw new TablesTaken(`The tables now belong to ${stranger}. Give each its own READ_MODEL_URL.`);
    }
    if (stranger) logger.info({}, `The tables were made for ${stranger}, and are being refolded from the log.`);
    await resetTables(database, found);
  }
}

/** Follows the log from the stored checkpoint, until the log ends or another process moves the checkpoint. */
async function follow(
  ports: ProjectorPorts,
  progress: Progress,
  signal: AbortSignal,
  onCommit: () => void,
): Promise<'ended' | 'overtaken'> {
  const { database, log } = ports;
  const batchesOf = batcher(log, database.dialect);
  let checkpoint = await adoptTables(ports, progress);
  progress.reach(checkpoint.position);
  for await (const page of log.subscribe(checkpoint.position, signal)) {
    // The commit would find this out too, but only after the work of folding.
    if (!(await standsAt(database.sql, checkpoint))) return 'overtaken';
    for await (const { writes, last } of batchesOf(page)) {
      const next = checkpointAt(last);
      if (!(await commit(database, checkpoint, next, writes))) return 'overtaken';
      checkpoint = next;
      progress.reach(next.position);
      onCommit();
    }
    // The subscription reads only when it is asked, so what is appended meanwhile comes as one page.
    if (!isBacklog(page)) await progress.pause(GATHER_MS);
  }
  return 'ended';
}

/** Keeps the tables up to date until the signal aborts, the log closes or it cannot go on. It never rejects. */
export async function project(ports: ProjectorPorts, progress: Progress, signal: AbortSignal): Promise<void> {
  const { logger } = ports;
  let retryMs = FIRST_RETRY_MS;
  const onCommit = (): void => {
    retryMs = FIRST_RETRY_MS;
  };
  while (!signal.aborted) {
    try {
      if ((await follow(ports, progress, signal, onCommit)) === 'ended') break;
      await progress.pause(GATHER_MS);
    } catch (err) {
      if (err instanceof UnappliableEvent || err instanceof TablesTaken) {
        logger.error({ err }, `The tables have stopped following the log; runs go on. ${err.message}`);
        break;
      }
      // One failure is ordinary: another process held the lock.
      const level = retryMs === FIRST_RETRY_MS ? 'debug' : 'warn';
      logger[level](
        { err, retryMs },
        'Cannot update the tables: the read database or the event store failed. Retrying.',
      );
      // It rejects only for an abort, which ends the loop.
      await sleep(retryMs, undefined, { signal }).catch(() => {});
      retryMs = Math.min(retryMs * 2, MAX_RETRY_MS);
    }
  }
  progress.end();
}
