import type { Socket } from 'node:net';
import mysql, { type FieldPacket } from 'mysql2';
import { mysqlPool } from '../mysql.ts';
import { bytesCell, JSON_COLUMNS, jsonCell, numberCell, timeCell } from './cells.ts';
import { type Cell, connecting, ONLY_SELECT, PAGE_ROWS, QueryFailed, type ResultPage } from './result.ts';

const { Types, Charsets } = mysql;

const NUMBERS = [Types.TINY, Types.SHORT, Types.INT24, Types.LONG, Types.LONGLONG, Types.YEAR].concat([
  Types.FLOAT,
  Types.DOUBLE,
  Types.DECIMAL,
  Types.NEWDECIMAL,
]);
const TIMES = [Types.DATETIME, Types.TIMESTAMP];
const CALENDAR = [Types.DATE, Types.TIME];

/** A read-only session still allows SET GLOBAL and KILL. This skips brackets, and comments that are not executed. */
const READS = /^(?:[\s(]|(?:--|#)[^\n]*\n|\/\*(?!M?!)(?:(?!\*\/).)*\*\/)*(?:select|with|table|values|show)\b/is;
/** A reader such as `less` may pause for long. */
const WRITE_TIMEOUT_SECONDS = 3600;

function cellOf(bytes: Buffer | null, field: FieldPacket | undefined): Cell {
  if (bytes === null) return null;
  const { columnType = Types.STRING, extendedFormat, orgName = '', characterSet } = field ?? {};
  if (NUMBERS.includes(columnType)) return numberCell(bytes.toString());
  if (TIMES.includes(columnType)) return timeCell(bytes.toString());
  // MariaDB holds JSON as text, and does not say so of a column that has passed through a union.
  if (columnType === Types.JSON || extendedFormat === 'json' || JSON_COLUMNS.has(orgName)) {
    return jsonCell(bytes.toString());
  }
  return characterSet === Charsets.BINARY && !CALENDAR.includes(columnType) ? bytesCell(bytes) : bytes.toString();
}

export async function* queryMysql(url: string, text: string): AsyncGenerator<ResultPage> {
  if (!READS.test(text)) throw new QueryFailed(ONLY_SELECT);
  const pool = mysqlPool(url, { connectionLimit: 1 }).promise();
  let connection: mysql.PoolConnection | undefined;
  try {
    const session = await connecting(pool.getConnection());
    connection = session.connection as unknown as mysql.PoolConnection;
    await session.query(`set time_zone = '+00:00', net_write_timeout = ${WRITE_TIMEOUT_SECONDS}`);
    // Of the session, because DDL would commit a single read-only transaction and go ahead.
    await session.query('set session transaction read only');
    // That still allows INTO OUTFILE. The server prepares only one statement, and says whether it sends rows here.
    const prepared = (await session.prepare(text)) as unknown as { statement: { columns: unknown[] } };
    if (prepared.statement.columns.length === 0) throw new QueryFailed(ONLY_SELECT);
    yield* pagesOf(connection, text);
  } finally {
    connection?.destroy();
    // The driver only half closes, after which it would read and drop the rest of the result.
    (connection as { stream?: Socket } | undefined)?.stream?.destroy();
    await pool.end();
  }
}

async function* pagesOf(connection: mysql.PoolConnection, sql: string): AsyncGenerator<ResultPage> {
  let fields: FieldPacket[] = [];
  let rows: Cell[][] = [];
  const page = (): ResultPage => ({ columns: fields.map(({ name }) => name), rows });
  const query = connection.query({ sql, rowsAsArray: true, typeCast: false }).on('fields', (described) => {
    fields = described as unknown as FieldPacket[];
  });
  const stream = query.stream();
  // A query with no callback is not told that its connection is lost.
  connection.on('error', (error) => stream.destroy(error));
  for await (const values of stream as AsyncIterable<(Buffer | null)[]>) {
    if (rows.push(values.map((value, at) => cellOf(value, fields[at]))) < PAGE_ROWS) continue;
    yield page();
    rows = [];
  }
  yield page();
}
