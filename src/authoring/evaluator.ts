import { z } from 'zod';
import { digest } from '../../aggregates/digest.ts';
import { Code } from '../../aggregates/identifiers.ts';
import type { Json, JsonObject } from '../../aggregates/json.ts';
import { FEEDBACK } from '../../aggregates/run/evaluation-events.ts';
import type { Origin } from '../../aggregates/run/events.ts';
import type { LanguageModel } from '../../gateways/models/language-model.ts';
import type { ScoredRun } from '../../projections/scored-run.ts';
import { callback, checkOptions, durationMs, mistake, subjectOf } from './check-options.ts';

export type ScorerContext = {
  /** The dataset's `expected`, if its case has one. */
  expected?: Json;
  /** All that the dataset's case holds, by column. Empty for a run that is in no dataset. */
  fields: JsonObject;
  /** Gives a model's answer, and records its tokens with the score. By default it asks the default model. */
  ask(question: { instructions?: string; prompt: string; model?: LanguageModel | string }): Promise<string>;
  /** Aborts when the scorer's time is up, or the process stops. */
  signal: AbortSignal;
};

/** From 0 to 1, where true is 1. Null says that the scorer does not apply to this run. */
type Verdict = number | boolean | { score: number | boolean; reason?: string } | null;

export type Scorer = (run: ScoredRun, context: ScorerContext) => Verdict | Promise<Verdict>;

export type Evaluator = {
  name: string;
  /** If it throws, this score fails and nothing else does. */
  score: Scorer;
  /** The agents and flows whose runs it scores. By default, all. */
  agents?: readonly (string | { name: string })[];
  /** The share of live runs that it scores as they end, from 0 to 1. By default, none. */
  sample?: number;
  /** By default, LIMIT_TOOL_TIMEOUT_MS. */
  timeoutMs?: number;
};

export const evaluator = (options: Evaluator): Evaluator => options;

const EvaluatorOptions = z.strictObject({
  name: Code.refine((name) => name !== FEEDBACK, "is reserved for people's ratings"),
  score: callback,
  agents: z
    .array(z.union([Code, z.looseObject({ name: Code })], 'must be an agent, a flow or the name of one'))
    .min(1)
    .optional(),
  sample: z.number().min(0).max(1, 'must be from 0 to 1: write 0.05 for 5%').optional(),
  timeoutMs: durationMs.optional(),
});

export function checkEvaluators(evaluators: readonly Evaluator[] = []): void {
  const names = new Set<string>();
  for (const [index, each] of evaluators.entries()) {
    checkOptions(EvaluatorOptions, each, subjectOf('Evaluator', each, `The app: evaluators.${index}`));
    if (names.has(each.name)) throw mistake('The app', `two evaluators are named ${each.name}`);
    names.add(each.name);
  }
}

const agentsOf = ({ agents }: Evaluator): string[] | undefined =>
  agents?.map((agent) => (typeof agent === 'string' ? agent : agent.name));

/** A deferred call, an MCP client's call and a bare chat are runs too, but no agent of the app answers in them. */
export const appliesTo = (
  evaluator: Evaluator,
  { agentCode, deferredFrom }: Pick<Origin, 'agentCode' | 'deferredFrom'>,
): boolean => !deferredFrom && Code.safeParse(agentCode).success && (agentsOf(evaluator)?.includes(agentCode) ?? true);

/** The run's id decides, so every process agrees, and a smaller sample lies within a larger one. */
export const samples = (evaluator: Evaluator, origin: Origin): boolean =>
  appliesTo(evaluator, origin) &&
  Number.parseInt(digest(origin.runId).slice(0, 8), 16) / 2 ** 32 < (evaluator.sample ?? 0);
