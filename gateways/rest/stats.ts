import { z } from 'zod';
import { Code } from '../../aggregates/identifiers.ts';
import { ok } from '../../aggregates/refusal.ts';
import { jsonRoute } from './json-route.ts';
import { countFromOne } from './run-version.ts';

const PERIOD_MS = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };
const DEFAULT_PERIODS = 30;
const MAX_PERIODS = 120;
const MINUTES_PER_DAY = 1440;

const Period = z
  .object({
    from: z.iso.datetime().describe('When the period begins. A run counts where it was accepted.'),
    runs: z.int(),
    failed: z.int(),
    input_tokens: z.int().nullable(),
    output_tokens: z.int().nullable(),
    cost_usd: z.number().nullable().describe('Null if the cost of any call is unknown.'),
    known_cost_usd: z.number().nullable().describe('The sum of the costs that are known.'),
    median_ms: z.int().nullable().describe('From acceptance to the end, over the runs that succeeded.'),
    p95_ms: z.int().nullable(),
    scores: z.array(z.object({ evaluator_code: z.string(), count: z.int(), mean: z.number() })),
  })
  .meta({ id: 'Period' });

export const STATS_ROUTE = jsonRoute({
  method: 'get',
  path: '/api/stats',
  summary: 'Count and measure the runs of the latest minutes, hours or days.',
  permission: 'run:read',
  response: z.array(Period),
  query: z.strictObject({
    period: z.enum(['minute', 'hour', 'day']).default('day'),
    count: countFromOne.pipe(z.number().max(MAX_PERIODS)).default(DEFAULT_PERIODS),
    utc_offset_minutes: z.coerce
      .number()
      .int()
      .gt(-MINUTES_PER_DAY)
      .lt(MINUTES_PER_DAY)
      .default(0)
      .describe('How far east of UTC the clock is by which days and hours begin.'),
    agent_code: Code.optional(),
  }),
  async handle({ caller, query }, { context, tables }) {
    const { count, agent_code: agentCode } = query;
    const periodMs = PERIOD_MS[query.period];
    const nowMs = Date.parse(context.clock.now());
    const latestMs = nowMs - ((nowMs + query.utc_offset_minutes * PERIOD_MS.minute) % periodMs);
    const fromMs = latestMs - (count - 1) * periodMs;
    const series = await tables.runSeries(caller, { fromMs, periodMs, count, agentCode });
    return series.ok ? ok({ data: series.value.rows, beside: series.value.stale ? { stale: true } : {} }) : series;
  },
});
