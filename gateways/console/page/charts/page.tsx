import { searchOf } from '../api/client.ts';
import { useData } from '../api/hooks.ts';
import type { Period } from '../api/shapes.ts';
import { AgentFilter, Heading, Segments } from '../parts/controls.tsx';
import { costOf, count, duration, money, UNKNOWN } from '../parts/format.ts';
import { Empty, Shown } from '../parts/states.tsx';
import { linkTo, type Place } from '../place.ts';
import { Chart } from './chart.tsx';

const POLL_MS = 30_000;
const DAY_MS = 86_400_000;
const RANGES = { minute: 'Last hour', hour: 'Last 24 hours', day: 'Last 30 days' };
const COUNTS: Record<string, number> = { minute: 60, hour: 24, day: 30 };
const SCORE_TONES = ['accent', 'good', 'waits', 'busy', 'bad', 'idle'];

const sum = (values: (number | null | undefined)[]): number | null =>
  values.reduce<number | null>((total, value) => (value == null ? total : (total ?? 0) + value), null);

const percent = (share: number): string => `${Number((100 * share).toFixed(1))}%`;

function labelsOf(periods: Period[]): string[] {
  const starts = periods.map(({ from }) => Date.parse(from));
  const [first = 0, second = 0] = starts;
  const options: Intl.DateTimeFormatOptions =
    second - first < DAY_MS
      ? { weekday: 'short', hour: 'numeric', minute: '2-digit' }
      : { month: 'short', day: 'numeric' };
  return starts.map(new Intl.DateTimeFormat(undefined, options).format);
}

function Charts({ periods }: { periods: Period[] }) {
  const labels = labelsOf(periods);
  const each = (pick: (period: Period) => number | null | undefined): (number | null)[] =>
    periods.map((period) => (period.runs > 0 ? (pick(period) ?? null) : null));
  const [runs, failed] = [sum(each(({ runs }) => runs)) ?? 0, sum(each(({ failed }) => failed)) ?? 0];
  const costs = each(({ cost_usd, known_cost_usd }) => cost_usd ?? (known_cost_usd || null));
  const isWhole = periods.every(({ runs, cost_usd }) => runs === 0 || cost_usd !== null);
  const medians = each(({ median_ms }) => median_ms);
  const latest = medians.findLast((median) => median !== null);
  const scores = periods.flatMap((period) => period.scores);
  const evaluators = [...new Set(scores.map(({ evaluator_code }) => evaluator_code))].sort();
  const scored = sum(scores.map((score) => score.count));
  return (
    <div class="charts">
      <Chart
        title="Cost"
        headline={costOf({ cost_usd: isWhole ? sum(costs) : null, known_cost_usd: sum(costs) })}
        kind="bars"
        labels={labels}
        series={[{ name: 'Known cost', tone: 'accent', values: costs }]}
        format={money}
        whenEmpty="The cost of these runs is unknown."
      />
      <Chart
        title="Latency"
        headline={latest === undefined ? UNKNOWN : `${duration(latest)} latest median`}
        kind="lines"
        labels={labels}
        series={[
          { name: 'Median', tone: 'accent', values: medians },
          { name: '95th percentile', tone: 'waits', values: each(({ p95_ms }) => p95_ms) },
        ]}
        format={duration}
        whenEmpty="No run has succeeded."
      />
      <Chart
        title="Failures"
        headline={`${percent(failed / runs)} of ${count(runs)} ${runs === 1 ? 'run' : 'runs'}`}
        kind="bars"
        labels={labels}
        series={[
          { name: 'Failed', tone: 'bad', values: each((period) => period.failed) },
          { name: 'Other runs', tone: 'faint', values: each((period) => period.runs - period.failed) },
        ]}
        format={count}
        least={2}
        whenEmpty="There are no runs."
      />
      <Chart
        title="Scores"
        headline={scored === null ? UNKNOWN : `${count(scored)} given`}
        kind="lines"
        labels={labels}
        series={evaluators.map((name, index) => ({
          name,
          tone: SCORE_TONES[index % SCORE_TONES.length] ?? 'accent',
          values: each((period) => period.scores.find(({ evaluator_code }) => evaluator_code === name)?.mean),
        }))}
        format={(score) => score.toFixed(2)}
        least={1}
        whenEmpty="No evaluator or person has scored these runs."
      />
    </div>
  );
}

export function ChartsPage({ query: { agent_code, period = 'hour' } }: Pick<Place, 'query'>) {
  const asked = { agent_code, period, count: COUNTS[period], utc_offset_minutes: -new Date().getTimezoneOffset() };
  const stats = useData<Period[]>(`api/stats${searchOf(asked)}`, { pollMs: () => POLL_MS });
  const change = (changes: Place['query']): void =>
    location.replace(linkTo('charts', { agent_code, period, ...changes }));
  return (
    <>
      <Heading title="Charts">
        <span class="apart" />
        <AgentFilter value={agent_code} onChange={(value) => change({ agent_code: value })} />
        <Segments label="Range" value={period} options={RANGES} onChange={(value) => change({ period: value })} />
      </Heading>
      <Shown of={stats}>
        {(periods) =>
          periods.some(({ runs }) => runs > 0) ? (
            <Charts periods={periods} />
          ) : (
            <Empty icon="charts" title="No runs in this time">
              <p>Cost, latency, failures and scores are drawn here.</p>
            </Empty>
          )
        }
      </Shown>
    </>
  );
}
