import { type RawBuilder, sql } from 'kysely';
import type { Principal } from '../../aggregates/principal.ts';
import type { Dialect, ReadDatabase } from './database.ts';
import { encodeValue } from './encoding.ts';
import { runs } from './schema.ts';
import { PHRASES } from './views/phrases.ts';
import { ifAllKnown } from './views/view.ts';
import { equals, maySeeRow } from './visibility.ts';

/** `count` periods of `periodMs`, the first of which begins at `fromMs`. */
export type SeriesQuery = { fromMs: number; periodMs: number; count: number; agentCode?: string };

export type Period = {
  from: string;
  runs: number;
  failed: number;
  input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
  known_cost_usd: number | null;
  median_ms: number | null;
  p95_ms: number | null;
  scores: { evaluator_code: string; count: number; mean: number }[];
};

const startOf = ({ fromMs, periodMs }: SeriesQuery, period: number): string =>
  new Date(fromMs + period * periodMs).toISOString();

const numberOrNull = (value: unknown): number | null => (value === null || value === undefined ? null : Number(value));

/** The runs that the caller may see, each with the number of its period. */
function runsInPeriods(dialect: Dialect, who: Principal, query: SeriesQuery): RawBuilder<unknown> {
  const start = (period: number): unknown => encodeValue(dialect, runs.columns.created_at, startOf(query, period));
  const periods = Array.from(
    { length: query.count },
    (_, period) => sql`when created_at < ${start(period + 1)} then ${sql.lit(period)}`,
  );
  const where = [maySeeRow(who), sql`created_at >= ${start(0)}`, sql`created_at < ${start(query.count)}`];
  if (query.agentCode !== undefined) where.push(equals('agent_code', query.agentCode));
  const duration = PHRASES[dialect.name].msBetween('created_at', 'finished_at');
  return sql`
    select run_id, status, input_tokens, output_tokens, cost_usd, known_cost_usd, unknown_calls,
      case ${sql.join(periods, sql` `)} end as period,
      case when status = 'success' then ${sql.raw(duration)} end as duration_ms
    from runs where ${sql.join(where, sql` and `)}`;
}

/** By nearest rank, so it is always a value that was measured. */
const percentile = (percent: number): RawBuilder<unknown> =>
  sql`min(case when place * 100 >= measured * ${sql.lit(percent)} then duration_ms end)`;

const whole = (column: string, sum = `sum(${column})`): RawBuilder<unknown> =>
  sql.raw(`${ifAllKnown(column, sum)} as ${column}`);

/** Every period is given, oldest first, with or without runs. */
export async function readSeries(database: ReadDatabase, who: Principal, query: SeriesQuery): Promise<Period[]> {
  const seen = runsInPeriods(database.dialect, who, query);
  const { sumOfMoney } = PHRASES[database.dialect.name];
  const alike = sql`partition by period, duration_ms is null`;
  const { rows } = await sql<Record<string, unknown>>`
    select period, count(*) as runs, count(case when status = 'failed' then 1 end) as failed,
      ${whole('input_tokens')}, ${whole('output_tokens')}, ${whole('cost_usd', sumOfMoney('cost_usd'))},
      ${sql.raw(sumOfMoney('known_cost_usd'))} as known_cost_usd,
      ${percentile(50)} as median_ms, ${percentile(95)} as p95_ms
    from (
      select seen.*, row_number() over (${alike} order by duration_ms) as place, count(*) over (${alike}) as measured
      from (${seen}) seen
    ) ranked
    group by period`.execute(database.sql);
  const scores = await sql<Record<string, unknown>>`
    select period, evaluator_code, count(*) as count, avg(score) as mean
    from (${seen}) seen join evaluations on evaluations.run_id = seen.run_id
    where score is not null
    group by period, evaluator_code order by evaluator_code`.execute(database.sql);
  return Array.from({ length: query.count }, (_, period) => {
    const isOfPeriod = (row: Record<string, unknown>): boolean => Number(row.period) === period;
    const row = rows.find(isOfPeriod) ?? {};
    return {
      from: startOf(query, period),
      runs: Number(row.runs ?? 0),
      failed: Number(row.failed ?? 0),
      input_tokens: numberOrNull(row.input_tokens),
      output_tokens: numberOrNull(row.output_tokens),
      cost_usd: numberOrNull(row.cost_usd),
      known_cost_usd: numberOrNull(row.known_cost_usd),
      median_ms: numberOrNull(row.median_ms),
      p95_ms: numberOrNull(row.p95_ms),
      scores: scores.rows.filter(isOfPeriod).map(({ evaluator_code, count, mean }) => ({
        evaluator_code: String(evaluator_code),
        count: Number(count),
        mean: Number(mean),
      })),
    };
  });
}
