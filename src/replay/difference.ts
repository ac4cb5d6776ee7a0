import type { Json } from '../../aggregates/json.ts';

/** One thing that today's code does otherwise. A side that lacks it is null. */
export type Change = { what: string; recorded: Json; today: Json };

/** Where a replay leaves the record. `step` is empty for the run as a whole. */
export type Difference = {
  runId: string;
  step: string;
  changes: Change[];
  /** Whether the run takes the same steps with the same outcomes, and only asks or gives something else. */
  keepsCourse: boolean;
};
