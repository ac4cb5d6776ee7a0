import { stringify } from 'csv-stringify/sync';
import type { Cell, ResultPage } from '../../adapters/read-only-query/index.ts';
import { harmless } from '../terminal.ts';

/** Some spreadsheets trim a cell first, and some take the full-width signs too. */
const FORMULA = /^(\t|\s*[=+\-@＝＋－＠])/;
/** Empty text is quoted to tell it from null, and the others because they separate cells in some places. */
const QUOTED = /^$|[;\t]/;

/** A literal needs no apostrophe: the only one that starts with a sign is a number. */
function fieldOf(cell: Cell): string | null {
  if (cell === null) return null;
  return typeof cell === 'string' ? harmless(cell).replace(FORMULA, "'$&") : harmless(cell.json);
}

export async function* asCsv(pages: AsyncIterable<ResultPage>): AsyncGenerator<string> {
  let isFirst = true;
  for await (const { columns, rows } of pages) {
    const records = (isFirst ? [columns, ...rows] : rows).map((row) => row.map(fieldOf));
    yield stringify(records, { quoted_match: QUOTED });
    isFirst = false;
  }
}
