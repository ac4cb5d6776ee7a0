import { CsvError, parse } from 'csv-parse/sync';
import { type Json, parseJson } from '../../../aggregates/json.ts';
import { DatasetFault, type Entry, fieldName } from './entry.ts';

const DELIMITERS = [',', ';', '\t', '|'];
/** A title and notes may stand above the headings. */
const MAX_HEADING_ROW = 20;
const FORMULA_ERROR = /^#(NAME\?|REF!|VALUE!|N\/A|DIV\/0!|NUM!|ERROR!)$/;

// Empty rows are kept, so that a row has the number that a spreadsheet shows.
const LENIENT = { relax_column_count: true, relax_quotes: true, trim: true };

const isHeadings = (row: readonly string[]): boolean =>
  row.map(fieldName).some((name) => name === 'input' || name === 'run_id');

function rowsOf(text: string): string[][] {
  const delimiter = DELIMITERS.find((delimiter) =>
    parse(text, { ...LENIENT, delimiter, to: MAX_HEADING_ROW, skip_records_with_error: true }).some(isHeadings),
  );
  if (!delimiter) throw new DatasetFault('no column is headed input or run_id. Put the headings in the first row.');
  try {
    return parse(text, { ...LENIENT, delimiter });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const cause = error.code === 'CSV_QUOTE_NOT_CLOSED' ? 'a quote is never closed' : 'text follows a closing quote';
    throw new DatasetFault(`row ${Number(error.records) + 1}: ${cause}. Within a quoted cell, write " as "".`);
  }
}

/** An order number such as 1001 is valid JSON too, and is still meant as text. */
function readCell(cell: string, name: string, place: string): Json {
  if (FORMULA_ERROR.test(cell))
    throw new DatasetFault(`${place}: ${name} is ${cell}, a formula's error. Type it as text.`);
  const json = /^[{[]/.test(cell) ? parseJson(cell) : undefined;
  if (json === undefined && /^{\s*["'“]/.test(cell) && (name === 'input' || name === 'expected')) {
    throw new DatasetFault(`${place}: ${name} begins as JSON does, and is not valid JSON. Check its quotes.`);
  }
  return json ?? cell;
}

function entryOf(names: readonly string[], row: readonly string[], place: string): Entry {
  const filled = [...row.entries()].filter(([, cell]) => cell !== '');
  const stray = filled.find(([column]) => column >= names.length);
  if (stray) {
    throw new DatasetFault(
      `${place}: cell ${stray[0] + 1} is under no heading. Quote a cell that has the separator in it.`,
    );
  }
  const named = filled.flatMap(([column, cell]) => {
    const name = names[column];
    return name ? [[name, readCell(cell, name, place)]] : [];
  });
  return { place, fields: Object.fromEntries(named) };
}

export function csvEntries(text: string): Entry[] {
  const rows = rowsOf(text).map((row) => row.map((cell) => cell.trim()));
  const headingRow = rows.findIndex(isHeadings);
  const names = (rows[headingRow] ?? []).map(fieldName);
  const twice = names.find((name, column) => name !== '' && names.indexOf(name) < column);
  if (twice) throw new DatasetFault(`row ${headingRow + 1}: two columns are headed ${twice}. Rename one.`);
  // Two files that were joined have their headings twice.
  const isCase = (row: string[]): boolean =>
    row.some((cell) => cell !== '') && !names.every((name, column) => name === fieldName(row[column] ?? ''));
  return rows.flatMap((row, at) => (at > headingRow && isCase(row) ? entryOf(names, row, `row ${at + 1}`) : []));
}
