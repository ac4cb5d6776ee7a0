import { ALL_TABLES } from '../../../projections/tables/all-tables.ts';
import type { Cell } from './result.ts';

const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;
const UTC_TIME = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.(\d+))?(?:\+00)?$/;

/** For the databases that hold JSON as text. No other column has one of these names. */
export const JSON_COLUMNS = new Set([
  ...ALL_TABLES.flatMap(({ columns }) => Object.keys(columns).filter((name) => columns[name]?.type === 'json')),
  'input_snapshot',
  'output_snapshot',
]);

/** NaN and infinity stay text, because JSON has no such numbers. */
export const numberCell = (text: string): Cell => (JSON_NUMBER.test(text) ? { json: text } : text);

export function jsonCell(text: string): Cell {
  try {
    JSON.parse(text);
  } catch {
    // A union can put anything into a column that began as JSON.
    return text;
  }
  // Within valid JSON these are only ever layout.
  return { json: text.replace(/[\t\n\r]/g, ' ') };
}

export const timeCell = (text: string): Cell =>
  text.replace(
    UTC_TIME,
    (_, day, time, fraction = '') => `${day}T${time}.${fraction.replace(/0+$/, '').padEnd(3, '0')}Z`,
  );

export const bytesCell = (bytes: Buffer): Cell => `\\x${bytes.toString('hex')}`;
