import type { Database } from 'better-sqlite3';
import type { RecordStore } from '../records.ts';

const POLL_MS = 25;

export type CommitWatch = { watch: RecordStore['watch']; announce(): void };

/** Tells of this connection's commits when they are announced, and polls for the others' while anyone listens. */
export function watchCommits(database: Database): CommitWatch {
  const dataVersion = database.prepare<[], number>('PRAGMA data_version').pluck();
  const listeners = new Set<() => void>();
  let seenVersion: number | undefined;
  let timer: NodeJS.Timeout | undefined;

  function announce(): void {
    for (const listener of listeners) listener();
  }

  function poll(): void {
    try {
      const version = dataVersion.get();
      if (version === seenVersion) return;
      seenVersion = version;
    } catch {
      // The listeners read next, and so meet the failure where it can be reported.
    }
    announce();
  }

  function watch(listener: () => void): () => void {
    if (listeners.size === 0) timer = setInterval(poll, POLL_MS);
    listeners.add(listener);
    return () => {
      listeners.delete(listener);
      if (listeners.size === 0) clearInterval(timer);
    };
  }

  return { watch, announce };
}
