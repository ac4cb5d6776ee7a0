import type { Database, Statement } from 'better-sqlite3';
import type { Committed } from '../group-commits.ts';
import { type AppendOutcome, type NewRecord, type RecordAppend, versionToFollow } from '../records.ts';

const COLUMNS = 'stream_id, version, size, id, type, at, schema_version, correlation_id, causation_id, facts, content';
const TUPLE = `(${COLUMNS.replace(/\w+/g, '?')})`;
/** A statement costs as much as a row, so rows share one. There is one for each count up to this. */
const ROWS_PER_INSERT = 16;

/** Gives a function that commits a group of appends in one transaction. */
export function prepareWriter(database: Database): (appends: readonly RecordAppend[]) => Committed {
  const findStream = database
    .prepare<[string], [id: number, version: number | null]>(
      'SELECT id, (SELECT max(version) FROM events WHERE stream_id = streams.id) FROM streams WHERE name = ?',
    )
    .raw();
  const insertStream = database.prepare('INSERT INTO streams (name) VALUES (?)');
  const lastPosition = database.prepare<[], number>('SELECT last_insert_rowid()').pluck();
  const inserts: Statement[] = [];

  function insert(streamId: number | bigint, after: number, records: readonly NewRecord[]): void {
    const { length } = records;
    const values: unknown[] = [];
    let version = after;
    for (const { size, id, type, atMs, schemaVersion, correlationId, causationId, facts, content } of records)
      values.push(streamId, ++version, size, id, type, atMs, schemaVersion, correlationId, causationId, facts, content);
    // On a failure the whole group is rolled back, so a statement needs no journal of its own to undo it.
    inserts[length] ??= database.prepare(`INSERT OR FAIL INTO events (${COLUMNS}) VALUES ${Array(length).fill(TUPLE)}`);
    inserts[length].run(...values);
  }

  function apply(append: RecordAppend): AppendOutcome {
    const { stream, records } = append;
    const [foundId, standsAt] = findStream.get(stream) ?? [];
    const after = versionToFollow(append, standsAt ?? 0);
    if (after === 'conflict' || records.length === 0) return after;
    const streamId = foundId ?? insertStream.run(stream).lastInsertRowid;
    for (let start = 0; start < records.length; start += ROWS_PER_INSERT)
      insert(streamId, after + start, records.slice(start, start + ROWS_PER_INSERT));
    return after + records.length;
  }

  // The write lock is taken before any version is read, so positions become visible in order.
  return database.transaction((appends: readonly RecordAppend[]) => ({
    outcomes: appends.map(apply),
    lastPosition: lastPosition.get() ?? 0,
  })).immediate;
}
