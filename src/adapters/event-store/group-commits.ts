import { setImmediate } from 'node:timers/promises';
import { type AppendOutcome, appendBytes, mostBytes, type RecordAppend, type RecordStore } from './records.ts';

// These bound how long one transaction keeps other writers, and with SQLite the event loop, waiting.
export const MAX_GROUP_APPENDS = 1024;
export const MAX_GROUP_BYTES = 4 * 1024 * 1024;

/** Applies the appends in order, in one durable transaction, and gives each its own outcome. */
export type CommitGroup = (appends: readonly RecordAppend[]) => Promise<Committed>;

/** The group's records took the positions up to `lastPosition`, with no gap. */
export type Committed = { outcomes: AppendOutcome[]; lastPosition: number };

type Waiting = { append: RecordAppend; resolve(outcome: AppendOutcome): void; reject(error: unknown): void };

/** Lets all the appends that are waiting share one commit, and so one fsync. One commit is under way at a time. */
export function groupCommits(commit: CommitGroup, announce: () => void): RecordStore['append'] {
  const queue: Waiting[] = [];
  let flushing = false;

  async function flush(): Promise<void> {
    flushing = true;
    while (queue.length > 0) {
      await setImmediate();
      const group = queue.splice(0, groupLength(queue));
      try {
        const appends = group.map(({ append }) => append);
        const { outcomes, lastPosition } = await commit(appends);
        tellPlaces(
          appends.filter((_append, index) => outcomes[index] !== 'conflict'),
          lastPosition,
        );
        announce();
        for (const [index, outcome] of outcomes.entries()) group[index]?.resolve(outcome);
      } catch (error) {
        for (const { reject } of group) reject(error);
      }
    }
    flushing = false;
  }

  return (append) =>
    new Promise((resolve, reject) => {
      queue.push({ append, resolve, reject });
      if (!flushing) void flush();
    });
}

function tellPlaces(written: readonly RecordAppend[], lastPosition: number): void {
  let position = written.reduce((first, { records }) => first - records.length, lastPosition + 1);
  for (const { records, placed } of written) {
    placed?.(position);
    position += records.length;
  }
}

function groupLength(queue: readonly Waiting[]): number {
  const most = Math.min(queue.length, MAX_GROUP_APPENDS);
  const roughBytes = queue.slice(0, most).reduce((sum, { append }) => sum + mostBytes(append), 0);
  if (roughBytes <= MAX_GROUP_BYTES) return most;
  let length = 0;
  let bytes = 0;
  for (const { append } of queue) {
    bytes += appendBytes(append);
    if (length === most || (length > 0 && bytes > MAX_GROUP_BYTES)) break;
    length += 1;
  }
  return length;
}
