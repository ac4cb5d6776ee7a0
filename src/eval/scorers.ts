import { z } from 'zod';
import { asText, type Json, parseJson, sameJson } from '../../aggregates/json.ts';
import { describeProblems } from '../../aggregates/refusal.ts';
import { schema as aSchema, checkOptions } from '../authoring/check-options.ts';
import type { Scorer } from '../authoring/evaluator.ts';
import { parseWith, type Schema } from '../authoring/schema.ts';
import { judge } from './judge.ts';
import { trajectory } from './trajectory.ts';
import { ofAnswer, quoted } from './verdicts.ts';

/** A spreadsheet's cell is always text, and so is a model's answer, though either may spell JSON. */
function isSame(one: Json, other: Json): boolean {
  if (typeof one === 'string' && typeof other === 'string') return tidy(one) === tidy(other);
  const parsed = (value: Json): Json | undefined =>
    typeof value === 'string' ? parseJson(value.replace(/^(TRUE|FALSE)$/, (word) => word.toLowerCase())) : value;
  return parsed(one) !== undefined && parsed(other) !== undefined && sameJson(parsed(one), parsed(other));
}

/** Without the differences that nobody can see, such as a no-break space. */
const tidy = (text: string): string =>
  text
    .replaceAll('\r\n', '\n')
    .replace(/\p{Zs}/gu, ' ')
    .trim()
    .normalize();

function exact(wanted?: Json): Scorer {
  checkOptions(z.json().optional(), wanted, 'scorers.exact');
  return (run, context) => {
    const expected = wanted === undefined ? context.expected : wanted;
    if (expected === undefined) return null;
    return ofAnswer(run, (output) =>
      isSame(output, expected)
        ? true
        : { score: 0, reason: `Expected ${quoted(expected)}, and got ${quoted(output)}.` },
    );
  };
}

const folded = (value: Json): string => tidy(asText(value)).toLowerCase();

function contains(...wanted: string[]): Scorer {
  checkOptions(z.array(z.string().min(1)), wanted, 'scorers.contains');
  return (run, { expected = [] }) => {
    const parts = wanted.length > 0 ? wanted : [expected].flat();
    if (parts.length === 0) return null;
    return ofAnswer(run, (output) => {
      const text = folded(output);
      const missing = parts.filter((part) => !text.includes(folded(part)));
      const score = (parts.length - missing.length) / parts.length;
      return missing.length === 0 ? true : { score, reason: `It lacks ${missing.map(quoted).join(', ')}.` };
    });
  };
}

function schema(wanted: Schema): Scorer {
  checkOptions(aSchema, wanted, 'scorers.schema');
  return (run) =>
    ofAnswer(run, async (output) => {
      const asItIs = await parseWith(wanted, output);
      const json = asItIs.problems && typeof output === 'string' ? parseJson(output) : undefined;
      const { problems } = json === undefined ? asItIs : await parseWith(wanted, json);
      return problems ? { score: 0, reason: describeProblems(problems) } : true;
    });
}

const Budget = z
  .strictObject({ tokens: z.number().positive(), usd: z.number().positive(), latencyMs: z.number().positive() })
  .partial()
  .refine((limits) => Object.values(limits).some(Boolean), 'give at least one of tokens, usd and latencyMs');

function budget(limits: z.infer<typeof Budget>): Scorer {
  checkOptions(Budget, limits, 'scorers.budget');
  return ({ tokens, costUsd, latencyMs }) => {
    const used = { tokens, usd: costUsd, latencyMs };
    const excesses = (Object.keys(used) as (keyof typeof used)[]).flatMap((name) => {
      const [limit, amount] = [limits[name], used[name]];
      if (limit === undefined) return [];
      if (amount === null) throw new Error(`Nobody knows the run's ${name === 'usd' ? 'cost' : name}.`);
      return amount > limit ? [`${name} is ${amount}, over ${limit}`] : [];
    });
    return excesses.length === 0 ? true : { score: 0, reason: `${excesses.join('; ')}.` };
  };
}

/** The built-in scorers, for an evaluator's `score`. */
export const scorers = {
  /** The output equals this, or else the case's `expected`. Space around a text does not count. */
  exact,
  /** The share of these texts, or else of the case's `expected`, that the output has, in any letter case. */
  contains,
  /** The output fits a zod schema, as it is or read as JSON. */
  schema,
  /** The run asked for these tools, or else for the case's `tools`. */
  trajectory,
  /** The run kept within each of these limits. */
  budget,
  /** A model scores the run by your criteria. */
  judge,
};
