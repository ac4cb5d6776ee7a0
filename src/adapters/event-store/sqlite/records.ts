import type { Database } from 'better-sqlite3';
import { walEmptier } from '../../sqlite.ts';
import { groupCommits } from '../group-commits.ts';
import type { RecordStore } from '../records.ts';
import { watchCommits } from './commit-watch.ts';
import { orUnavailable } from './outage.ts';
import { prepareReader } from './reader.ts';
import { prepareWriter } from './writer.ts';

/** Takes over the connection, and closes it in the end. */
export function sqliteRecords(database: Database): RecordStore {
  const write = prepareWriter(database);
  const reader = prepareReader(database);
  const commits = watchCommits(database);
  const erase = database.prepare(
    'DELETE FROM events WHERE stream_id = (SELECT id FROM streams WHERE name = ?) AND version < ?',
  );
  const emptyWal = walEmptier(database);
  return {
    append: groupCommits(async (appends) => {
      const outcomes = await orUnavailable(() => write(appends));
      commits.announce();
      return outcomes;
    }),
    read: (stream, afterVersion, limit) => orUnavailable(() => reader.read(stream, afterVersion, limit)),
    readAll: (after, limit, maxSize) => orUnavailable(() => reader.readAll(after, limit, maxSize)),
    head: () => orUnavailable(reader.head),
    async eraseBefore(stream, version) {
      await orUnavailable(() => erase.run(stream, version));
      emptyWal();
    },
    watch: commits.watch,
    close: () => orUnavailable(() => void database.close()),
  };
}
