import { sql } from 'kysely';
import type { Position } from '../../aggregates/stored-event.ts';
import { readCheckpoint, SCHEMA_VERSION } from './checkpoint.ts';
import { type Column, isContent, type RowOf, type Table } from './columns.ts';
import { cursorOf, type SortKey } from './cursor.ts';
import type { Dialect, Index, ReadDatabase } from './database.ts';
import { decodeRow, encodeValue } from './encoding.ts';
import { indexesOf } from './layout.ts';
import type { Condition } from './visibility.ts';

/** Of the rows' text and JSON. A larger row is a page by itself. */
const MAX_PAGE_BYTES = 4 * 1024 * 1024;

export type Listing<Of extends Table> = {
  table: Of;
  /** Columns that never change and are together unique, so that paging neither skips nor repeats a row. */
  order: readonly (keyof Of['columns'] & string)[];
  direction: 'asc' | 'desc';
  where: readonly Condition[];
  /** Whether a page also says how many rows all the pages hold, which takes a walk through them. */
  counts?: true;
};

export const sortColumns = <Of extends Table>({ table, order }: Listing<Of>): Column[] =>
  order.map((name) => table.columns[name] as Column);

/** Spelt out, because MySQL does not seek by a comparison of rows. */
function follows<Of extends Table>(dialect: Dialect, listing: Listing<Of>, key: SortKey): Condition {
  const beyond = sql.raw(listing.direction === 'asc' ? '>' : '<');
  const values = sortColumns(listing).map((column, at) => encodeValue(dialect, column, key[at]));
  const from = (at: number): Condition => {
    const [column, value] = [sql.ref(listing.order[at] as string), values[at]];
    if (at === values.length - 1) return sql`${column} ${beyond} ${value}`;
    return sql`${column} ${beyond}= ${value} and (${column} ${beyond} ${value} or ${from(at + 1)})`;
  };
  return from(0);
}

/**
 * The index that holds the rows in order and narrows them most. Planners choose by statistics, and for a rare owner or
 * status they choose to walk the whole table.
 */
function indexFor<Of extends Table>({ table, order, where }: Listing<Of>): Index | undefined {
  const pinned = new Set(where.flatMap((condition) => condition.pins ?? []));
  const loose = (columns: readonly string[]): string => columns.filter((name) => !pinned.has(name)).join();
  const narrowing = ({ columns }: Index): number =>
    columns
      .slice(
        0,
        columns.findIndex((name) => !pinned.has(name)),
      )
      .reduce((sum, name) => sum + (table.columns[name]?.type === 'id' ? columns.length : 1), 0);
  return indexesOf(table)
    .filter(({ columns }) => loose(columns) === loose(order))
    .sort((one, other) => narrowing(other) - narrowing(one))[0];
}

function countThatFit(sizes: readonly number[]): number {
  let bytes = 0;
  for (const [count, size] of sizes.entries()) {
    bytes += size;
    if (count > 0 && bytes > MAX_PAGE_BYTES) return count;
  }
  return sizes.length;
}

/** Looks at the sizes first, so that no content is loaded only to be dropped. `position` is where the rows stand. */
export function readPage<Of extends Table>(
  database: ReadDatabase,
  listing: Listing<Of>,
  limit: number,
  after?: SortKey,
): Promise<{ rows: RowOf<Of>[]; nextCursor: string | null; total?: number; position: Position | null }> {
  const { dialect } = database;
  const { table, order, direction } = listing;
  const where = sql.join(after ? [...listing.where, follows(dialect, listing, after)] : listing.where, sql` and `);
  const lengths = Object.entries(table.columns)
    .filter(([, column]) => isContent(column))
    .map(([name]) => sql`coalesce(${dialect.byteLength(name)}, 0)`);
  const size = sql.join([sql`0`, ...lengths], sql` + `);
  const index = indexFor(listing);
  // PostgreSQL sees that an index is in order only if a column that is pinned to null is sorted by too.
  const sorted = dialect.name === 'postgres' && index ? index.columns : order;
  const sorting = sql.join(sorted.map((name) => sql`${sql.ref(name)} ${sql.raw(direction)}`));

  return database.sql.transaction().execute(async (transaction) => {
    const checkpoint = await readCheckpoint(transaction);
    if (checkpoint?.schema_version !== SCHEMA_VERSION) throw new Error('The tables are being made anew.');
    const source = index ? await dialect.through(transaction, table.name, index.name) : dialect.quote(table.name);
    const rest = sql`from ${sql.raw(source)} where ${where} order by ${sorting} limit`;
    const sizes = await sql<{ size: unknown }>`select ${size} as size ${rest} ${limit + 1}`.execute(transaction);
    const count = countThatFit(sizes.rows.slice(0, limit).map((row) => Number(row.size)));
    const stored = await sql<Record<string, unknown>>`select * ${rest} ${count}`.execute(transaction);
    const rows = stored.rows.map((row) => decodeRow(dialect, table, row));
    const last = sizes.rows.length > count ? rows.at(-1) : undefined;
    const nextCursor = last ? cursorOf(order.map((name) => last[name])) : null;
    const page = { rows: rows as RowOf<Of>[], nextCursor, position: checkpoint.position };
    if (!listing.counts) return page;
    const all = sql`from ${sql.raw(source)} where ${sql.join(listing.where, sql` and `)}`;
    const counted = await sql<{ total: unknown }>`select count(*) as total ${all}`.execute(transaction);
    return { ...page, total: Number(counted.rows[0]?.total) };
  });
}
