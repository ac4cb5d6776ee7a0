import { z } from 'zod';
import type { Json } from '../../aggregates/json.ts';
import { checkOptions } from '../authoring/check-options.ts';
import type { Scorer } from '../authoring/evaluator.ts';

const Options = z.strictObject({
  tools: z.array(z.string()).optional(),
  match: z.enum(['exact', 'in_order', 'any_order']).optional(),
});

type Options = { tools?: readonly string[]; match?: z.infer<typeof Options>['match'] };

function isSubsequence(wanted: readonly string[], called: readonly string[]): boolean {
  let found = 0;
  for (const tool of called) if (tool === wanted[found]) found++;
  return found === wanted.length;
}

const MATCHES: Record<NonNullable<Options['match']>, typeof isSubsequence> = {
  exact: (wanted, called) => wanted.length === called.length && isSubsequence(wanted, called),
  in_order: isSubsequence,
  any_order: (wanted, called) => isSubsequence(wanted.toSorted(), called.toSorted()),
};

/** A spreadsheet's cell lists them with any punctuation. */
function toolsIn(field: Json | undefined): string[] | undefined {
  if (field === undefined || field === null) return undefined;
  if (typeof field === 'string') return field.match(/\w[\w.-]*/g) ?? [];
  if (Array.isArray(field) && field.every((tool) => typeof tool === 'string')) return field;
  throw new Error("The case's tools must be a list of names.");
}

const listed = (tools: readonly string[]): string => tools.join(', ') || 'no tool';

export function trajectory(options: Options = {}): Scorer {
  checkOptions(Options, options, 'scorers.trajectory');
  const { tools, match = 'exact' } = options;
  return ({ toolCalls }, { fields }) => {
    const wanted = tools ?? toolsIn(fields.tools);
    if (!wanted) return null;
    const called = toolCalls.map(({ tool }) => tool);
    return (
      MATCHES[match](wanted, called) || { score: 0, reason: `Expected ${listed(wanted)}, and got ${listed(called)}.` }
    );
  };
}
