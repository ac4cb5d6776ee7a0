import { useId, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Run, TimelineStep } from '../api/shapes.ts';
import { count, duration, inWords, money } from '../parts/format.ts';
import { Icon } from '../parts/icon.tsx';
import { toneOf } from '../parts/status.tsx';
import type { Row } from './rows.ts';
import { type TimeScale, timeScaleOf } from './time-scale.ts';
import type { Tree } from './use-rows.tsx';

/** Only the rows near the window are drawn, so their height is fixed. */
const ROW_PX = 32;
const ROWS_DRAWN = 48;
const ROWS_ABOVE = 8;
const ROWS_PER_PAGE = 12;

const SHORTEST_WAIT_DRAWN = 0.03;

const KINDS: Record<string, string> = { agent_loop: 'agent', iteration: 'item', interrupt: 'ask' };

const percent = (share: number): string => `${share * 100}%`;

const placed = ({ at }: TimeScale, from: number, to: number) => ({
  left: percent(at(from)),
  width: percent(at(to) - at(from)),
});

const labelOf = ({ step_key, name }: TimelineStep): string =>
  /\/call-\d+$/.test(step_key) ? name : step_key.slice(step_key.lastIndexOf('/') + 1);

function noteOf({ status, inherited, attempts, input_tokens, output_tokens, cost_usd }: TimelineStep): string {
  if (inherited) return 'recorded';
  const spent =
    cost_usd != null ? money(cost_usd) : input_tokens != null && `${count(input_tokens + (output_tokens ?? 0))} tok`;
  return [status !== 'success' && inWords(status), attempts > 1 && `×${attempts}`, spent].filter(Boolean).join(' · ');
}

function Line({ row: { step, depth, isOpen }, scale }: { row: Row; scale: TimeScale }) {
  const created = Date.parse(step.created_at);
  const end = step.finished_at ? Date.parse(step.finished_at) : scale.to;
  const start = step.started_at ? Date.parse(step.started_at) : end;
  return (
    <>
      <span class="label" style={{ '--depth': depth }} title={step.step_key}>
        <span class="twist">{isOpen !== undefined && <Icon name="next" />}</span>
        <span class="name">{labelOf(step)}</span>{' '}
        <span class="kind">{KINDS[step.step_type] ?? inWords(step.step_type)}</span>{' '}
        <span class="note">{noteOf(step)}</span>
      </span>{' '}
      <span class="track">
        {scale.at(start) - scale.at(created) > SHORTEST_WAIT_DRAWN && (
          <span class="bar queued" style={placed(scale, created, start)} />
        )}
        {(step.started_at || step.finished_at) && <span class="bar" style={placed(scale, start, end)} />}
      </span>
      <span class="number quiet">{step.started_at && !step.inherited && duration(end - start)}</span>
    </>
  );
}

const Axis = ({ scale }: { scale: TimeScale }) => (
  <div class="line axis" aria-hidden="true">
    <span class="label">Step</span>
    <span class="track">
      {scale.folded.map(({ from, to }) => (
        <span key={from} class="fold" style={placed(scale, from, to)} title="A wait, drawn shorter than it was">
          {duration(to - from)}
        </span>
      ))}
    </span>
    <span class="number">{duration(scale.to - scale.from)}</span>
  </div>
);

type Props = { run: Run; tree: Tree; isPast?: boolean; selected?: Row; onSelect(row: Row): void };

export function Waterfall({ run, tree, isPast, selected, onSelect }: Props) {
  const { rows, setOpen, loaders } = tree;
  const prefix = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [topRow, setTopRow] = useState(0);
  const scale = useMemo(() => {
    const steps = rows.map(({ step }) => step);
    const last = steps.reduce(
      (latest, { finished_at = '' }) => (finished_at > latest ? finished_at : latest),
      run.finished_at ?? run.updated_at,
    );
    const to = Math.max(Date.parse(last), isPast || run.finished_at ? 0 : Date.now());
    return timeScaleOf(steps, { from: Date.parse(run.created_at), to });
  }, [rows, run, isPast]);

  const place = selected ? rows.indexOf(selected) : -1;
  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box || place < 0) return;
    box.scrollTop = Math.min(Math.max(box.scrollTop, (place + 1) * ROW_PX - box.clientHeight), place * ROW_PX);
  }, [place]);

  function onKeyDown(event: KeyboardEvent): void {
    const goTo = (index: number) => (): Row | undefined => rows[Math.min(Math.max(index, 0), rows.length - 1)];
    const turn = (isOpen: boolean, otherwise?: Row) => (): Row | undefined =>
      selected?.isOpen === !isOpen ? void setOpen(selected, isOpen) : otherwise;
    const moves: Record<string, () => Row | undefined> = {
      ArrowDown: goTo(place + 1),
      ArrowUp: goTo(place - 1),
      PageDown: goTo(place + ROWS_PER_PAGE),
      PageUp: goTo(place - ROWS_PER_PAGE),
      Home: goTo(0),
      End: goTo(rows.length),
      ArrowRight: turn(true, selected?.isOpen ? rows[place + 1] : undefined),
      ArrowLeft: turn(false, selected?.parent),
    };
    const move = event.altKey || event.metaKey ? undefined : moves[event.key];
    if (!move) return;
    event.preventDefault();
    const next = move();
    if (next) onSelect(next);
  }

  const first = Math.max(Math.min(topRow - ROWS_ABOVE, rows.length - ROWS_DRAWN), 0);
  return (
    <div class="waterfall">
      {loaders}
      <Axis scale={scale} />
      <div
        ref={scroller}
        class="lines"
        role="tree"
        aria-label="Steps"
        aria-activedescendant={place < 0 ? undefined : `${prefix}-${place}`}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onScroll={({ currentTarget }) => setTopRow(Math.floor(currentTarget.scrollTop / ROW_PX))}
      >
        <div style={{ height: `${rows.length * ROW_PX}px`, paddingTop: `${first * ROW_PX}px` }}>
          {rows.slice(first, first + ROWS_DRAWN).map((row, index) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree has the focus and the keys.
            <div
              key={row.id}
              id={`${prefix}-${first + index}`}
              class={`line ${toneOf(row.step.status)} type-${row.step.step_type}${row.step.inherited ? ' inherited' : ''}`}
              role="treeitem"
              aria-level={row.depth + 1}
              aria-expanded={row.isOpen}
              aria-selected={row === selected}
              onClick={({ target }) =>
                (target as Element).closest('.twist .icon') ? setOpen(row, !row.isOpen) : onSelect(row)
              }
            >
              <Line row={row} scale={scale} />
            </div>
          ))}
        </div>
        {rows.length === 0 && <p class="none quiet">No step has been scheduled yet.</p>}
      </div>
    </div>
  );
}
