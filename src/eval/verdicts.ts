import type { Json } from '../../aggregates/json.ts';
import { shortened } from '../../aggregates/text.ts';
import type { ScoredRun } from '../../projections/scored-run.ts';
import type { Scorer } from '../authoring/evaluator.ts';

const MAX_QUOTED_LENGTH = 200;

export const quoted = (value: Json): string => shortened(JSON.stringify(value), MAX_QUOTED_LENGTH);

/** A run with no answer scores 0. Leaving it out would reward a candidate for failing on the hard cases. */
export const ofAnswer = (
  { status, output, error }: ScoredRun,
  score: (output: Json) => ReturnType<Scorer>,
): ReturnType<Scorer> =>
  status === 'success' ? score(output) : { score: 0, reason: `The run has no answer: ${error?.message ?? status}` };
