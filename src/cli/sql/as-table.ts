import type { Cell, ResultPage } from '../../adapters/read-only-query/index.ts';
import { inColumns } from '../history/columns.ts';
import { exact, shortened } from '../terminal.ts';

// Columns can be lined up only when all their cells are in memory.
const MAX_ROWS = 10_000;
const MAX_CELL_LENGTH = 200;

const shown = (cell: Cell): string =>
  cell === null ? 'NULL' : exact(shortened(typeof cell === 'string' ? cell : cell.json, MAX_CELL_LENGTH));

export async function* asTable(pages: AsyncIterable<ResultPage>): AsyncGenerator<string> {
  let headings: string[] = [];
  const lines: string[][] = [];
  for await (const { columns, rows } of pages) {
    headings = columns.map(shown);
    // A slice of a text would keep all of it in memory, and a clone does not.
    lines.push(...structuredClone(rows.map((row) => row.map(shown))));
    if (lines.length > MAX_ROWS) break;
  }
  const count = `${lines.length} ${lines.length === 1 ? 'row' : 'rows'}`;
  const footer = lines.length > MAX_ROWS ? `the first ${MAX_ROWS} rows; --csv and --json give all` : count;
  yield `${inColumns([headings, ...lines.slice(0, MAX_ROWS)]).join('\n')}\n(${footer})\n`;
}
