import Sqlite from 'better-sqlite3';
import { bytesCell, JSON_COLUMNS, jsonCell, numberCell } from './cells.ts';
import { type Cell, ONLY_SELECT, PAGE_ROWS, QueryFailed, type ResultPage } from './result.ts';

type Value = string | number | bigint | Buffer | null;

function cellOf(value: Value, isJson: boolean | undefined): Cell {
  if (value === null) return null;
  if (typeof value === 'string') return isJson ? jsonCell(value) : value;
  return typeof value === 'object' ? bytesCell(value) : numberCell(String(value));
}

export function* querySqlite(path: string, text: string): Generator<ResultPage> {
  const database = new Sqlite(path, { readonly: true, fileMustExist: true });
  try {
    const statement = database.prepare<[], Value[]>(text);
    // A read-only connection would still ATTACH another file, or VACUUM INTO a new one. Neither gives rows.
    if (!statement.reader || !statement.readonly) throw new QueryFailed(ONLY_SELECT);
    const columns = statement.columns().map(({ name }) => name);
    const isJson = statement.columns().map(({ column }) => JSON_COLUMNS.has(column ?? ''));
    let rows: Cell[][] = [];
    for (const values of statement.raw().safeIntegers().iterate()) {
      if (rows.push(values.map((value, at) => cellOf(value, isJson[at]))) < PAGE_ROWS) continue;
      yield { columns, rows };
      rows = [];
    }
    yield { columns, rows };
  } finally {
    database.close();
  }
}
