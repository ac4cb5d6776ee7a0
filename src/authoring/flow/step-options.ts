import { z } from 'zod';
import { AgentOptions, callback, schema, ToolOptions } from '../check-options.ts';

// They are strict, because a misspelt `when` or `approval` would otherwise let a step run unguarded.

const keys = z.union([z.string(), z.array(z.string()).min(1)], 'must be the key of a step, or a list of keys');
const thing = (what: string) => z.looseObject({ name: z.string(`must be ${what}`) }, `must be ${what}`);

export const Placement = z.object({
  after: keys.optional(),
  onError: keys.optional(),
  when: z.string('must be a CEL condition, as text').optional(),
});

const { timeoutMs, retry, approverScope, input: _input, examples: _examples, ...guards } = ToolOptions.shape;
const { model, services, output, maxSteps } = AgentOptions.shape;
const input = z.unknown().optional();
const to = z.union([z.string(), z.looseObject({ name: z.string() })], 'must be an agent, a flow or the name of one');
const Step = z.strictObject({ ...Placement.shape, timeoutMs });

export const STEP_OPTIONS = {
  step: Step.extend({ ...guards, approverScope, retry }),
  tool: Step.extend({ service: thing('a service'), tool: z.string(), input, retry }),
  llm: Step.extend({
    prompt: z.string().optional(),
    instructions: z.string().optional(),
    model,
    services,
    output,
    maxSteps,
    retry,
  }),
  ask: Step.extend({ message: z.string(), answer: schema.optional(), approverScope }),
  sleep: z
    .strictObject({ ...Placement.shape, ms: z.int().min(0).optional(), until: z.string().optional() })
    .refine(({ ms, until }) => (ms === undefined) !== (until === undefined), 'needs either ms or until'),
  map: Step.extend({
    items: z.string().optional(),
    concurrency: z.number().optional(),
    collectFailures: z.boolean().optional(),
    steps: callback,
  }),
  loop: Step.extend({
    until: z.string(),
    maxIterations: z.number(),
    onExhausted: z.enum(['fail', 'continue']).optional(),
    previous: z.record(z.string(), schema).optional(),
    steps: callback,
  }),
  flow: Step.extend({ flow: thing('a flow'), input }),
  agent: Step.extend({ to: to.optional(), capability: z.string().optional(), input }).refine(
    (step) => step.to !== undefined || step.capability !== undefined,
    'needs to or capability',
  ),
  group: Step.extend({
    members: z.record(z.string(), to),
    capability: z.string().optional(),
    strategy: z.string().optional(),
    requiredSuccesses: z.number().optional(),
    onSettle: z.string().optional(),
    input,
  }).refine(({ strategy = 'quorum', requiredSuccesses }) => strategy === 'quorum' || requiredSuccesses === undefined, {
    path: ['requiredSuccesses'],
    error: 'goes only with the strategy quorum',
  }),
};
