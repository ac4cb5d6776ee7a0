import { z } from 'zod';
import { ok, type Result } from '../../aggregates/refusal.ts';
import type { Page } from '../../projections/tables/index.ts';
import type { Reply } from './json-route.ts';

const DEFAULT_PAGE_ROWS = 100;
const MAX_PAGE_ROWS = 1000;
/** Of the rows' JSON. A larger row is a page by itself. */
const MAX_PAGE_CHARACTERS = 4 * 1024 * 1024;
const MAX_CURSOR_LENGTH = 2048;

const limit = z.coerce.number().int().min(1).max(MAX_PAGE_ROWS).default(DEFAULT_PAGE_ROWS);

/** The query of a list from the tables. It is strict, so that a misspelt filter cannot pass for no filter. */
export const TablePaging = z.strictObject({ limit, cursor: z.string().max(MAX_CURSOR_LENGTH).optional() });

/** The query of a list from one stream, whose cursor counts the rows already given. */
export const StreamPaging = z.strictObject({
  limit,
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, 'must be a next_cursor that this route gave')
    .transform(Number)
    .default(0),
});

const listReply = ({ rows, nextCursor, stale }: Page<unknown>): Result<Reply> =>
  ok({ data: rows, beside: { next_cursor: nextCursor ?? null, ...(stale && { stale }) } });

export const tablePage = (page: Result<Page<unknown>>): Result<Reply> => (page.ok ? listReply(page.value) : page);

/** `remaining` starts at the cursor, and is read no further than one row past the page. */
export async function streamPage(
  remaining: Iterable<object> | AsyncIterable<object>,
  { limit, cursor }: z.infer<typeof StreamPaging>,
): Promise<Result<Reply>> {
  const rows: object[] = [];
  let characters = 0;
  for await (const row of remaining) {
    characters += JSON.stringify(row).length;
    const isFull = rows.length === limit || (rows.length > 0 && characters > MAX_PAGE_CHARACTERS);
    if (isFull) return listReply({ rows, nextCursor: String(cursor + rows.length), stale: false });
    rows.push(row);
  }
  return listReply({ rows, nextCursor: null, stale: false });
}
