import { DurationMs, OneOf, Part, Text, Whole } from '../fields.ts';
import { nodeType } from './node-type.ts';

const DEFAULT_CONCURRENCY = 16;
const MAX_CONCURRENCY = 1000;
const DEFAULT_ITERATIONS = 10;
const MAX_ITERATIONS = 10_000;

export const NO_RETRY_OF_MANY = 'It would repeat the steps within that had finished. Put "retry" on those nodes.';

export const map = nodeType(
  {
    fields: {
      items: Text,
      graph: Part,
      concurrency: Whole(1, MAX_CONCURRENCY),
      on_error: OneOf('fail', 'collect'),
      timeout_ms: DurationMs(1),
    },
    required: ['items', 'graph'],
    refused: { retry: NO_RETRY_OF_MANY },
  },
  ({ items, graph: source, concurrency = DEFAULT_CONCURRENCY, on_error, timeout_ms }, context) => {
    const maxItems = context.environment.limits.mapItems;
    context.checkExpression('items', items);
    const graph = context.compileBody({ type: 'map', source, mostRounds: maxItems });
    if (!graph || items === undefined) return undefined;
    const config = { items, concurrency, collectsFailures: on_error === 'collect', maxItems, graph };
    return { type: 'map', config, timeoutMs: timeout_ms };
  },
);

export const loop = nodeType(
  {
    fields: {
      graph: Part,
      until: Text,
      max_iterations: Whole(1, MAX_ITERATIONS),
      on_exhausted: OneOf('fail', 'continue'),
      timeout_ms: DurationMs(1),
    },
    required: ['graph', 'until'],
    refused: { retry: NO_RETRY_OF_MANY },
  },
  ({ graph: source, until, max_iterations: maxIterations = DEFAULT_ITERATIONS, on_exhausted, timeout_ms }, context) => {
    const graph = context.compileBody({ type: 'loop', source, mostRounds: maxIterations, until });
    if (!graph || until === undefined) return undefined;
    const config = { until, maxIterations, failsWhenExhausted: on_exhausted !== 'continue', graph };
    return { type: 'loop', config, timeoutMs: timeout_ms };
  },
);
