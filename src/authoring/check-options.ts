import { z } from 'zod';
import { FRONTEND_SERVICE, MAX_FALLBACK_MODELS } from '../../aggregates/definition/definition.ts';
import { MAX_DURATION_MS, MAX_RETRY_ATTEMPTS } from '../../aggregates/definition/marks.ts';
import { Code } from '../../aggregates/identifiers.ts';
import { describeProblems, problemsOf } from '../../aggregates/refusal.ts';
import { isLanguageModel } from '../../gateways/models/language-model.ts';
import { SetupError } from '../setup-error.ts';
import { MemoryOptions } from './memory.ts';
import { isSchema } from './schema.ts';

// Every object is strict, because a misspelt `approval` would otherwise let a tool run unguarded.

const isFunction = (value: unknown): boolean => typeof value === 'function';
const must = (test: (value: unknown) => boolean, what: string) => z.custom(test, `must be ${what}`);

export const callback = must(isFunction, 'a function');
export const schema = must(isSchema, 'a zod 4 schema, such as z.object({ … })');
const count = z.int().positive();
/** Within this, billionths of a dollar are whole numbers. */
const MAX_DOLLARS = 1_000_000;
const rate = z.number().min(0).max(MAX_DOLLARS);
const Price = z.strictObject({
  input: rate,
  output: rate,
  cacheRead: rate.optional(),
  cacheWrite: rate.optional(),
  reasoning: rate.optional(),
});
export const durationMs = count.max(MAX_DURATION_MS);
export const scope = z.string().regex(/^\S{1,255}$/, 'must be one scope, with no spaces');
const model = must(isLanguageModel, 'an AI SDK model of specification v2 or v3');

function isModelChoice(value: unknown): boolean {
  const models = [value].flat();
  const isModel = (each: unknown): boolean => typeof each === 'string' || isLanguageModel(each);
  return models.length > 0 && models.length <= MAX_FALLBACK_MODELS && models.every(isModel);
}

export const ToolOptions = z
  .strictObject({
    description: z.string().optional(),
    input: schema,
    output: schema.optional(),
    examples: z.array(z.json()).optional(),
    readOnly: z.boolean().optional(),
    idempotent: z.boolean().optional(),
    scopes: z.array(scope).optional(),
    approval: must((value) => typeof value === 'boolean' || isFunction(value), 'a boolean or a function').optional(),
    approverScope: scope.optional(),
    approvalTimeoutMs: durationMs.optional(),
    timeoutMs: durationMs.optional(),
    retry: z.strictObject({ attempts: count.max(MAX_RETRY_ATTEMPTS), delayMs: z.int().min(0).optional() }).optional(),
    rateLimit: z.strictObject({ calls: count, perMs: durationMs, burst: count.optional() }).optional(),
    breaker: z
      .union(
        [z.boolean(), z.strictObject({ failures: count.optional(), openMs: durationMs.optional() })],
        'must be a boolean or { failures, openMs }',
      )
      .optional(),
    run: callback,
  })
  .refine(({ retry, readOnly, idempotent }) => !retry || readOnly || idempotent, {
    path: ['retry'],
    error: 'could repeat a side effect. Mark the tool readOnly or idempotent, or remove it',
  });

export const ServiceOptions = z.strictObject({
  name: Code.refine((name) => name !== FRONTEND_SERVICE, 'is reserved for the tools of a front end'),
  description: z.string().optional(),
  tools: z.record(z.string(), z.unknown()),
});

export const AgentOptions = z.strictObject({
  name: Code,
  description: z.string().optional(),
  instructions: must((value) => typeof value === 'string' || isFunction(value), 'text or a function').optional(),
  services: z.array(z.unknown()).optional(),
  model: must(
    isModelChoice,
    `"provider/name", an AI SDK model of specification v2 or v3, or a list of 1 to ${MAX_FALLBACK_MODELS} of those`,
  ).optional(),
  flows: z.array(z.unknown()).optional(),
  delegates: z
    .array(
      z.union(
        [Code, z.looseObject({ name: Code, description: z.string().optional() })],
        'must be an agent, a flow or the name of one',
      ),
    )
    .optional(),
  output: schema.optional(),
  scopes: z.array(scope).optional(),
  maxSteps: count.optional(),
  loopLimit: count.optional(),
  budget: z
    .strictObject({ tokens: count.optional(), usd: z.number().min(1e-9).max(MAX_DOLLARS).optional() })
    .refine(({ tokens, usd }) => (tokens ?? usd) !== undefined, 'must have tokens or usd')
    .optional(),
  approve: callback.optional(),
  wrap: must((value) => [value].flat().every(isFunction), 'a function or a list of functions').optional(),
  memory: MemoryOptions.optional(),
  plan: z.boolean().optional(),
  requestInput: z.boolean().optional(),
  onBusy: z.enum(['queue', 'reject', 'replace']).optional(),
});

export const FlowOptions = AgentOptions.pick({
  name: true,
  description: true,
  services: true,
  model: true,
  output: true,
  scopes: true,
  onBusy: true,
})
  .extend({
    input: schema.optional(),
    on: z.unknown().optional(),
    prompt: z.string().optional(),
    graph: z.unknown().optional(),
    steps: callback.optional(),
  })
  .refine(
    ({ prompt, graph, steps }) => [prompt, graph, steps].filter((form) => form !== undefined).length === 1,
    'it must have exactly one of prompt, graph and steps',
  )
  .refine(({ prompt, output }) => !output || prompt !== undefined, {
    path: ['output'],
    error: 'goes only with prompt',
  });

export const AppOptions = z
  .strictObject({
    agents: z.array(z.unknown()).optional(),
    flows: z.array(z.unknown()).optional(),
    services: z.array(z.unknown()).optional(),
    evaluators: z.array(z.unknown()).optional(),
    offlineModel: model.optional(),
    prices: z
      .record(z.string(), Price)
      .refine(
        (prices) => Object.keys(prices).every((name) => /^[^/\s]+\/\S+$/.test(name)),
        'must be named as "provider/model" or "provider/*"',
      )
      .optional(),
    release: z
      .string()
      .regex(/^[ -~]{0,128}$/, 'must be at most 128 ASCII characters on one line')
      .optional(),
    on: z.strictObject({ approvalRequested: callback.optional(), runEnded: callback.optional() }).optional(),
    observe: z
      .strictObject({ stepStarted: callback, stepOutput: callback, stepEnded: callback, stepFailed: callback })
      .partial()
      .optional(),
    mcp: z
      .strictObject({
        hide: z.array(z.string()).optional(),
        scopes: z.record(z.string(), z.array(scope)).optional(),
        audit: callback.optional(),
      })
      .optional(),
  })
  .refine(({ agents = [], flows = [], services = [] }) => agents.length + flows.length + services.length > 0, {
    path: ['agents'],
    error: 'must list at least one agent, unless there are flows or services',
  });

export const subjectOf = (kind: string, thing: { name: unknown } | undefined, place: string): string =>
  typeof thing?.name === 'string' && thing.name !== '' ? `${kind} ${thing.name}` : place;

export const mistake = (subject: string, problem: string): SetupError => new SetupError(`${subject}: ${problem}.`);

export function checkOptions(options: z.ZodType, value: unknown, subject: string): void {
  const { error } = options.safeParse(value);
  if (error) throw mistake(subject, describeProblems(problemsOf(error)));
}
