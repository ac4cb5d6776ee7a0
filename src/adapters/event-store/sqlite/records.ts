import type { Database } from 'better-sqlite3';
import { groupCommits } from '../group-commits.ts';
import type { RecordStore } from '../records.ts';
import { watchCommits } from './commit-watch.ts';
import { prepareEraser } from './eraser.ts';
import { orUnavailable } from './outage.ts';
import { prepareReader } from './reader.ts';
import { prepareWriter } from './writer.ts';

/** Takes over the connection, and closes it in the end. */
export function sqliteRecords(database: Database): RecordStore {
  const write = prepareWriter(database);
  const reader = prepareReader(database);
  const commits = watchCommits(database);
  const erase = prepareEraser(database);
  return {
    append: groupCommits((appends) => orUnavailable(() => write(appends)), commits.announce),
    read: (stream, afterVersion, limit) => orUnavailable(() => reader.read(stream, afterVersion, limit)),
    readAll: (after, limit, maxSize) => orUnavailable(() => reader.readAll(after, limit, maxSize)),
    readTips: (after, limit) => orUnavailable(() => reader.readTips(after, limit)),
    head: () => orUnavailable(reader.head),
    last: () => orUnavailable(reader.last),
    eraseBefore: (stream, version) => orUnavailable(() => erase(stream, version)),
    watch: commits.watch,
    close: () => orUnavailable(() => void database.close()),
  };
}
