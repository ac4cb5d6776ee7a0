import type { Database } from 'better-sqlite3';
import type { Committed } from '../group-commits.ts';
import { type AppendOutcome, type RecordAppend, versionToFollow } from '../records.ts';

/** Gives a function that commits a group of appends in one transaction. */
export function prepareWriter(database: Database): (appends: readonly RecordAppend[]) => Committed {
  const findStream = database.prepare<[string], { id: number; version: number | null }>(
    'SELECT id, (SELECT max(version) FROM events WHERE stream_id = streams.id) AS version FROM streams WHERE name = ?',
  );
  const insertStream = database.prepare('INSERT INTO streams (name) VALUES (?)');
  const insertEvent = database.prepare(
    `INSERT INTO events
       (stream_id, version, size, id, type, at, schema_version, correlation_id, causation_id, facts, content)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
  );

  const lastPosition = database.prepare<[], number>('SELECT last_insert_rowid()').pluck();

  function apply(append: RecordAppend): AppendOutcome {
    const { stream, records } = append;
    const found = findStream.get(stream);
    let version = versionToFollow(append, found?.version ?? 0);
    if (version === 'conflict' || records.length === 0) return version;
    const streamId = found?.id ?? insertStream.run(stream).lastInsertRowid;
    for (const { size, id, type, atMs, schemaVersion, correlationId, causationId, facts, content } of records) {
      version += 1;
      insertEvent.run(
        streamId,
        version,
        size,
        id,
        type,
        atMs,
        schemaVersion,
        correlationId,
        causationId,
        facts,
        content,
      );
    }
    return version;
  }

  // The write lock is taken before any version is read, so positions become visible in order.
  return database.transaction((appends: readonly RecordAppend[]) => ({
    outcomes: appends.map(apply),
    lastPosition: lastPosition.get() ?? 0,
  })).immediate;
}
