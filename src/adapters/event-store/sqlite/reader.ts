import type { Database } from 'better-sqlite3';
import type { Position } from '../../../../aggregates/stored-event.ts';
import type { Tip } from '../../../../projections/ports.ts';
import { CHUNK_STREAM_PREFIX, POSITION_DIGITS, type StoredRecord } from '../records.ts';

const POSITION = `format('%0${POSITION_DIGITS}d', events.position)`;
const RECORD = `${POSITION} AS position, name AS stream, version, size, events.id, type, at AS atMs,
  schema_version AS schemaVersion, correlation_id AS correlationId, causation_id AS causationId, facts, content`;
// CROSS JOIN makes SQLite walk the events by position, whatever its statistics say.
const LOG = `events CROSS JOIN streams ON streams.id = stream_id AND name NOT GLOB '${CHUNK_STREAM_PREFIX}*'`;
// With a bare parameter here, SQLite plans the statement again each time that it runs.
const LIMIT = 'LIMIT +?';
const NO_LIMIT = -1;

type Row = [
  string,
  string,
  number,
  number,
  string,
  string,
  number,
  number,
  string,
  string | null,
  string,
  string | null,
];

/** The driver is much slower than this at making an object of a row. */
function recordOf(row: Row): StoredRecord {
  const [position, stream, version, size, id, type, atMs, schemaVersion, correlationId, causationId, facts, content] =
    row;
  return { position, stream, version, size, id, type, atMs, schemaVersion, correlationId, causationId, facts, content };
}

export type Reader = {
  read(stream: string, afterVersion: number, limit?: number): StoredRecord[];
  readAll(after: Position | null, limit: number, maxSize: number): StoredRecord[];
  readTips(after: Position | null, limit: number): Tip[];
  head(): Position | null;
  last(): StoredRecord | undefined;
};

export function prepareReader(database: Database): Reader {
  const ofStream = database
    .prepare<[string, number, number], Row>(
      `SELECT ${RECORD} FROM streams JOIN events ON stream_id = streams.id
     WHERE name = ? AND version > ? ORDER BY version ${LIMIT}`,
    )
    .raw();
  const afterPosition = `FROM ${LOG} WHERE events.position > ? ORDER BY events.position ${LIMIT}`;
  const sizes = database.prepare<[number, number], number>(`SELECT size ${afterPosition}`).pluck();
  const ofLog = database.prepare<[number, number], Row>(`SELECT ${RECORD} ${afterPosition}`).raw();
  const tips = database.prepare<[number, number], Tip>(
    `SELECT ${POSITION} AS position, name AS stream, version, events.id, type, at AS atMs FROM ${LOG}
     WHERE events.position IN (
       SELECT max(position) FROM (SELECT events.position, stream_id ${afterPosition}) GROUP BY stream_id
     ) ORDER BY events.position`,
  );
  const atHead = `FROM ${LOG} ORDER BY events.position DESC LIMIT 1`;
  const head = database.prepare<[], Position>(`SELECT ${POSITION} ${atHead}`).pluck();
  const last = database.prepare<[], StoredRecord>(`SELECT ${RECORD} ${atHead}`);

  /** Looks at the sizes first, so that no text is loaded only to be dropped. */
  function readPage(after: Position | null, limit: number, maxSize: number): StoredRecord[] {
    const start = Number(after ?? 0);
    let count = 0;
    let total = 0;
    for (const size of sizes.all(start, limit)) {
      total += size;
      if (count > 0 && total > maxSize) break;
      count += 1;
    }
    return ofLog.all(start, count).map(recordOf);
  }

  return {
    read: (stream, afterVersion, limit = NO_LIMIT) => ofStream.all(stream, afterVersion, limit).map(recordOf),
    readAll: database.transaction(readPage),
    readTips: (after, limit) => tips.all(Number(after ?? 0), limit),
    head: () => head.get() ?? null,
    last: () => last.get(),
  };
}
