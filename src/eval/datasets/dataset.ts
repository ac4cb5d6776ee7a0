import { readFileSync, statSync } from 'node:fs';
import { extname } from 'node:path';
import { asText, type Json, type JsonObject, nestsDeeperThan } from '../../../aggregates/json.ts';
import { DEFAULT_LIMITS } from '../../../aggregates/limits.ts';
import { csvEntries } from './csv.ts';
import { DatasetFault, type Entry } from './entry.ts';
import { jsonLinesEntries } from './json-lines.ts';

/** A recorded run, or an input for an agent. */
export type DatasetCase = Entry & { id: string } & (
    | { runId: string }
    | { runId?: undefined; input: Json; agent?: string }
  );

const MAX_DATASET_MIB = 64;

const READERS: Record<string, (text: string) => Entry[]> = {
  '.csv': csvEntries,
  '.tsv': csvEntries,
  '.jsonl': jsonLinesEntries,
  '.ndjson': jsonLinesEntries,
};

function textOf(path: string): string {
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file?.isFile()) throw new DatasetFault('there is no such file.');
  if (file.size > MAX_DATASET_MIB * 2 ** 20) throw new DatasetFault(`it is over ${MAX_DATASET_MIB} MiB. Split it.`);
  const bytes = readFileSync(path);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    throw new DatasetFault('it is not UTF-8. Save it as "CSV UTF-8", or with the encoding UTF-8.');
  }
}

const nameIn = (fields: JsonObject, key: string): string | undefined =>
  fields[key] === undefined ? undefined : asText(fields[key]).trim() || undefined;

function caseOf(entry: Entry): DatasetCase {
  const { place, fields } = entry;
  const { input = '' } = fields;
  const runId = nameIn(fields, 'run_id');
  const id = nameIn(fields, 'id') ?? runId ?? place;
  const { jsonDepth } = DEFAULT_LIMITS;
  if (nestsDeeperThan(fields, jsonDepth)) throw new DatasetFault(`${place} is nested deeper than ${jsonDepth} levels.`);
  if (runId !== undefined) return { ...entry, id, runId };
  if (asText(input).trim() === '')
    throw new DatasetFault(`${place} has neither an input nor a run_id. Fill it in, or delete it.`);
  return { ...entry, id, input, agent: nameIn(fields, 'agent') };
}

/** Throws a DatasetFault for the first thing that is wrong. */
export function readDataset(path: string): DatasetCase[] {
  const entriesOf = READERS[extname(path).toLowerCase()];
  if (!entriesOf) throw new DatasetFault(`a dataset is one of ${Object.keys(READERS).join(', ')}. Save it as CSV.`);
  const cases = entriesOf(textOf(path)).map(caseOf);
  if (cases.length === 0) throw new DatasetFault('it has no case.');
  const places = new Map<string, string>();
  for (const { id, place } of cases) {
    if (places.has(id))
      throw new DatasetFault(`${place} has the same id as ${places.get(id)}. Give each case its own.`);
    places.set(id, place);
  }
  return cases;
}
