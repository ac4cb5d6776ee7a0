import type { Cell, ResultPage } from '../../adapters/read-only-query/index.ts';
import { exact } from '../terminal.ts';

/** A repeated name gets the first free number: id, id_2. */
function distinct(columns: readonly string[]): string[] {
  const taken = new Set(columns);
  return columns.map((name, at) => {
    if (columns.indexOf(name) === at) return name;
    let number = 2;
    while (taken.has(`${name}_${number}`)) number += 1;
    taken.add(`${name}_${number}`);
    return `${name}_${number}`;
  });
}

const jsonOf = (cell: Cell): string => (cell === null || typeof cell === 'string' ? JSON.stringify(cell) : cell.json);

/** An array with a row on each line. If the query fails half way, the array stays open, so no reader takes it as whole. */
export async function* asJson(pages: AsyncIterable<ResultPage>): AsyncGenerator<string> {
  let isEmpty = true;
  for await (const { columns, rows } of pages) {
    if (rows.length === 0) continue;
    const keys = distinct(columns).map((name) => JSON.stringify(name));
    const objects = rows.map((row) => exact(`{${row.map((cell, at) => `${keys[at]}:${jsonOf(cell)}`).join(',')}}`));
    yield `${isEmpty ? '[' : ','}\n${objects.join(',\n')}`;
    isEmpty = false;
  }
  yield isEmpty ? '[]\n' : '\n]\n';
}
