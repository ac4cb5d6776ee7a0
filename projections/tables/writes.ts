import { CompiledQuery } from 'kysely';
import { slicesOf } from '../../aggregates/slices.ts';
import type { Table } from './columns.ts';
import type { Dialect, Sql, StoredRow } from './database.ts';
import { charactersIn, type EncodedRow } from './encoding.ts';

/** Within every database's limit. */
const MAX_PARAMETERS = 32_766;
/** A larger row is a statement by itself. */
const MAX_STATEMENT_CHARACTERS = 1024 * 1024;
const MATCHES_PER_DELETE = 200;

export type Writes = {
  /** Each stands for the rows that have all its values. */
  removals: ReadonlyMap<Table, readonly StoredRow[]>;
  puts: ReadonlyMap<Table, readonly EncodedRow[]>;
};

function* inStatements(rows: readonly EncodedRow[], maxRows: number): Generator<EncodedRow[]> {
  let chunk: EncodedRow[] = [];
  let characters = 0;
  for (const row of rows) {
    const size = charactersIn(row);
    if (chunk.length === maxRows || (chunk.length > 0 && characters + size > MAX_STATEMENT_CHARACTERS)) {
      yield chunk;
      chunk = [];
      characters = 0;
    }
    chunk.push(row);
    characters += size;
  }
  if (chunk.length > 0) yield chunk;
}

/** Keys can become equal on their way into a table, and PostgreSQL refuses a statement that has one twice. */
function lastOfEachKey({ key, columns }: Table, rows: readonly EncodedRow[]): EncodedRow[] {
  const places = key.map((name) => Object.keys(columns).indexOf(name));
  return [...new Map(rows.map((row) => [places.map((place) => row[place]).join('\0'), row])).values()];
}

/** Written by hand, because a query builder makes several objects for every value. */
function upsertOf(dialect: Dialect, table: Table, into: string, source: string): string {
  const names = Object.keys(table.columns);
  const others = names.filter((name) => !table.key.includes(name));
  const end = dialect.overwrite(table.key.map(dialect.quote), others.map(dialect.quote));
  return `insert into ${dialect.quote(into)} (${names.map(dialect.quote)}) ${source} ${end}`;
}

function sourceOf(dialect: Dialect, table: Table, rows: readonly EncodedRow[]): [source: string, values: unknown[]] {
  if (dialect.selectRows) return [dialect.selectRows(table), [JSON.stringify(rows)]];
  const values: unknown[] = [];
  const tuples = rows.map(
    (row) => `(${row.map((value) => (value === null ? 'null' : dialect.placeholder(values.push(value))))})`,
  );
  return [`values ${tuples}`, values];
}

async function put(sql: Sql, dialect: Dialect, table: Table, into: string, rows: readonly EncodedRow[]): Promise<void> {
  const names = Object.keys(table.columns);
  if (dialect.runEach) {
    const tuple = `(${names.map((_name, index) => dialect.placeholder(index + 1))})`;
    return dialect.runEach(upsertOf(dialect, table, into, `values ${tuple}`), rows);
  }
  for (const chunk of inStatements(lastOfEachKey(table, rows), Math.floor(MAX_PARAMETERS / names.length))) {
    const [source, values] = sourceOf(dialect, table, chunk);
    await sql.executeQuery(CompiledQuery.raw(upsertOf(dialect, table, into, source), values));
  }
}

async function remove(sql: Sql, from: string, matches: readonly StoredRow[]): Promise<void> {
  for (const chunk of slicesOf(matches, MATCHES_PER_DELETE)) {
    await sql
      .deleteFrom(from)
      .where((where) => where.or(chunk.map((match) => where.and(match))))
      .execute();
  }
}

/** `prefix` goes before each table's name. */
export async function applyWrites(sql: Sql, dialect: Dialect, { removals, puts }: Writes, prefix = ''): Promise<void> {
  for (const [table, matches] of removals) await remove(sql, prefix + table.name, matches);
  for (const [table, rows] of puts) await put(sql, dialect, table, prefix + table.name, rows);
}

export const runAll = async (sql: Sql, statements: readonly string[]): Promise<void> => {
  for (const statement of statements) await sql.executeQuery(CompiledQuery.raw(statement));
};
