import { sql } from 'kysely';
import { type Column, isContent, type RowOf, type Table } from './columns.ts';
import { cursorOf, type SortKey } from './cursor.ts';
import type { Dialect, ReadDatabase } from './database.ts';
import { decodeRow, encodeValue } from './encoding.ts';
import type { Condition } from './visibility.ts';

/** Of the rows' text and JSON. A larger row is a page by itself. */
const MAX_PAGE_BYTES = 4 * 1024 * 1024;

export type Listing<Of extends Table> = {
  table: Of;
  /** Columns that never change and are together unique, so that paging neither skips nor repeats a row. */
  order: readonly (keyof Of['columns'] & string)[];
  direction: 'asc' | 'desc';
  where: readonly Condition[];
};

export const sortColumns = <Of extends Table>({ table, order }: Listing<Of>): Column[] =>
  order.map((name) => table.columns[name] as Column);

function follows<Of extends Table>(dialect: Dialect, listing: Listing<Of>, key: SortKey): Condition {
  const columns = sql.join(listing.order.map((name) => sql.ref(name)));
  const values = sql.join(sortColumns(listing).map((column, at) => encodeValue(dialect, column, key[at])));
  return listing.direction === 'asc' ? sql`(${columns}) > (${values})` : sql`(${columns}) < (${values})`;
}

function countThatFit(sizes: readonly number[]): number {
  let bytes = 0;
  for (const [count, size] of sizes.entries()) {
    bytes += size;
    if (count > 0 && bytes > MAX_PAGE_BYTES) return count;
  }
  return sizes.length;
}

/** Looks at the sizes first, so that no content is loaded only to be dropped. */
export function readPage<Of extends Table>(
  database: ReadDatabase,
  listing: Listing<Of>,
  limit: number,
  after?: SortKey,
): Promise<{ rows: RowOf<Of>[]; nextCursor: string | null }> {
  const { dialect } = database;
  const { table, order, direction } = listing;
  const where = after ? [...listing.where, follows(dialect, listing, after)] : listing.where;
  const lengths = Object.entries(table.columns)
    .filter(([, column]) => isContent(column))
    .map(([name]) => sql`coalesce(${dialect.byteLength(name)}, 0)`);
  const size = sql<number>`${sql.join([sql`0`, ...lengths], sql` + `)}`.as('size');

  return database.sql.transaction().execute(async (transaction) => {
    let query = transaction.selectFrom<string>(table.name).where(sql<boolean>`${sql.join(where, sql` and `)}`);
    for (const name of order) query = query.orderBy(sql.ref(name), direction);
    const candidates = await query
      .select(size)
      .limit(limit + 1)
      .execute();
    const count = countThatFit(candidates.slice(0, limit).map((row) => Number(row.size)));
    const stored = await query.selectAll().limit(count).execute();
    const rows = stored.map((row) => decodeRow(dialect, table, row));
    const last = candidates.length > count ? rows.at(-1) : undefined;
    return { rows: rows as RowOf<Of>[], nextCursor: last ? cursorOf(order.map((name) => last[name])) : null };
  });
}
