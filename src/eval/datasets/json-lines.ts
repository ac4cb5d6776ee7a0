import { isJsonObject, parseJson } from '../../../aggregates/json.ts';
import { DatasetFault, type Entry, fieldName } from './entry.ts';

function entryOf(line: string, place: string): Entry {
  const object = parseJson(line);
  if (!isJsonObject(object)) {
    const cause = object === undefined ? 'is not valid JSON' : 'is no object';
    throw new DatasetFault(`${place} ${cause}. Write each case on one line, as {"input": "…"}.`);
  }
  const given = Object.entries(object).filter(([, value]) => value !== null);
  return { place, fields: Object.fromEntries(given.map(([key, value]) => [fieldName(key), value])) };
}

export const jsonLinesEntries = (text: string): Entry[] =>
  text.split('\n').flatMap((line, at) => (line.trim() === '' ? [] : entryOf(line.trim(), `line ${at + 1}`)));
