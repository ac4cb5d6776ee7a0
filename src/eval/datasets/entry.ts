import type { JsonObject } from '../../../aggregates/json.ts';

/** One row or line of a dataset. `place` is how its author would find it: `row 7`. */
export type Entry = { place: string; fields: JsonObject };

/** What is wrong with a dataset, in words that follow its name. */
export class DatasetFault extends Error {}

/** `Run ID` is `run_id`. */
export const fieldName = (heading: string): string =>
  heading
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, '_');
