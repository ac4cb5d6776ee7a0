import { UNKNOWN } from '../parts/format.ts';

/** A null is unknown, and is left out where a 0 would be drawn. */
export type Series = { name: string; tone: string; values: (number | null)[] };

type Props = {
  title: string;
  headline: string;
  kind: 'bars' | 'lines';
  labels: string[];
  series: Series[];
  format(value: number): string;
  /** What to say if no value is known. */
  whenEmpty: string;
  /** The axis reaches at least this high. */
  least?: number;
};

/** The least round number that is no less than the value, and whose half is round too. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 4, 6, 8].find((factor) => factor * power >= value) ?? 10);
}

function Lines({ series, top }: { series: Series[]; top: number }) {
  const pointsOf = (values: Series['values']): string[] =>
    values.flatMap((value, index) => (value === null ? [] : `${(index + 0.5) / values.length},${1 - value / top}`));
  return (
    <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
      {series.map(({ name, tone, values }) => (
        <g key={name} class={`tone-${tone}`}>
          <polyline points={pointsOf(values).join(' ')} />
          <path
            d={pointsOf(values)
              .map((point) => `M${point}h0`)
              .join('')}
          />
        </g>
      ))}
    </svg>
  );
}

/** The numbers behind the picture, for a keyboard or a screen reader. */
const Figures = ({
  labels,
  series,
  shown,
}: Pick<Props, 'labels' | 'series'> & { shown(value?: number | null): string }) => (
  <details>
    <summary>Figures</summary>
    <table>
      <tbody>
        <tr>
          <th>From</th>
          {series.map(({ name }) => (
            <th key={name} class="number">
              {name}
            </th>
          ))}
        </tr>
        {labels.map(
          (label, index) =>
            series.some(({ values }) => values[index] !== null) && (
              <tr key={index}>
                <td>{label}</td>
                {series.map(({ name, values }) => (
                  <td key={name} class="number">
                    {shown(values[index])}
                  </td>
                ))}
              </tr>
            ),
        )}
      </tbody>
    </table>
  </details>
);

/** Bars are stacked. */
export function Chart({ title, headline, kind, labels, series, format, whenEmpty, least = 0 }: Props) {
  const shown = (value?: number | null): string => (value == null ? UNKNOWN : format(value));
  const valuesAt = (index: number): number[] => series.map(({ values }) => values[index] ?? 0);
  const heights = labels.map((_, index) =>
    kind === 'bars' ? valuesAt(index).reduce((sum, value) => sum + value, 0) : Math.max(...valuesAt(index)),
  );
  const top = roundUp(Math.max(least, ...heights) || 1);
  const isEmpty = series.every(({ values }) => values.every((value) => value === null));
  return (
    <section class="card chart" aria-label={title}>
      <header>
        <div>
          <h2>{title}</h2>
          <p class="headline">{headline}</p>
        </div>
        <p class="legend apart">
          {series.map(({ name, tone }) => (
            <span key={name} class={`tone-${tone}`}>
              {name}
            </span>
          ))}
        </p>
      </header>
      {isEmpty ? (
        <p class="none quiet">{whenEmpty}</p>
      ) : (
        <>
          <div class="plot" aria-hidden="true">
            <div class="levels">
              {[top, top / 2, 0].map((level) => (
                <span key={level}>{format(level)}</span>
              ))}
            </div>
            <div class="columns">
              {kind === 'lines' && <Lines series={series} top={top} />}
              {labels.map((label, index) => (
                <div
                  key={index}
                  class="column"
                  title={[label, ...series.map(({ name, values }) => `${name}: ${shown(values[index])}`)].join('\n')}
                >
                  {kind === 'bars' &&
                    series.map(({ name, tone, values }) => (
                      <span
                        key={name}
                        class={`tone-${tone}`}
                        style={{ height: `${(100 * (values[index] ?? 0)) / top}%` }}
                      />
                    ))}
                </div>
              ))}
            </div>
            <div class="ends">
              <span>{labels[0]}</span>
              <span>{labels.at(-1)}</span>
            </div>
          </div>
          <Figures labels={labels} series={series} shown={shown} />
        </>
      )}
    </section>
  );
}
