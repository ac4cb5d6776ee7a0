import type { Position } from '../../../../aggregates/stored-event.ts';
import type { Tip } from '../../../../projections/ports.ts';
import { CHUNK_STREAM_PREFIX, POSITION_DIGITS, type RecordStore, type StoredRecord } from '../records.ts';
import { askTogether } from './news.ts';
import type { Query } from './query.ts';

/** A long stream takes several statements, so that each ends within its time. */
const STREAM_PAGE_RECORDS = 1000;

const POSITION = `lpad(e.position::text, ${POSITION_DIGITS}, '0') AS position`;
const RECORD = `${POSITION}, stream, version, size, id, type, at_ms AS "atMs", schema_version AS "schemaVersion",
  correlation_id AS "correlationId", causation_id AS "causationId", facts, content`;
const LOG = `refold_events e WHERE stream NOT LIKE '${CHUNK_STREAM_PREFIX}%'`;

const OF_STREAM = `SELECT ${RECORD} FROM refold_events e WHERE stream = $1 AND version > $2 ORDER BY version LIMIT $3`;
// A large text is stored out of line, and is fetched only for the rows that pass the outer filter.
const OF_LOG = `
  SELECT ${RECORD} FROM (
    SELECT *, sum(size) OVER (ORDER BY position ROWS UNBOUNDED PRECEDING) AS total
    FROM (SELECT * FROM ${LOG} AND position > $1 ORDER BY position LIMIT $2) AS page
  ) AS e WHERE total <= $3 OR total = size ORDER BY e.position`;
const TIPS = `
  SELECT ${POSITION}, stream, version, id, type, at_ms AS "atMs" FROM (
    SELECT DISTINCT ON (stream) * FROM (
      SELECT position, stream, version, id, type, at_ms FROM ${LOG} AND position > $1 ORDER BY position LIMIT $2
    ) AS page ORDER BY stream, position DESC
  ) AS e ORDER BY e.position`;
const EXISTING = `SELECT name FROM unnest($1::text[]) AS name WHERE (SELECT true FROM refold_events WHERE stream = name LIMIT 1)`;
const HEAD = `SELECT ${POSITION} FROM ${LOG} ORDER BY e.position DESC LIMIT 1`;
const LAST = `SELECT ${RECORD} FROM ${LOG} ORDER BY e.position DESC LIMIT 1`;

export const postgresReader = (
  query: Query,
  mayHaveNews = askTogether(query),
): Pick<RecordStore, 'read' | 'readAll' | 'readTips' | 'head' | 'last' | 'existing'> => ({
  async read(stream, afterVersion, limit = Number.POSITIVE_INFINITY) {
    const records: StoredRecord[] = [];
    if (!(await mayHaveNews(stream, afterVersion))) return records;
    for (;;) {
      const wanted = Math.min(limit - records.length, STREAM_PAGE_RECORDS);
      const page = await query<StoredRecord>(OF_STREAM, [stream, records.at(-1)?.version ?? afterVersion, wanted]);
      records.push(...page);
      if (page.length < wanted || records.length >= limit) return records;
    }
  },
  readAll: (after, limit, maxSize) => query<StoredRecord>(OF_LOG, [after ?? 0, limit, maxSize]),
  readTips: (after, limit) => query<Tip>(TIPS, [after ?? 0, limit]),
  existing: async (streams) => (await query<{ name: string }>(EXISTING, [streams])).map(({ name }) => name),
  head: async () => (await query<{ position: Position }>(HEAD))[0]?.position ?? null,
  last: async () => (await query<StoredRecord>(LAST))[0],
});
