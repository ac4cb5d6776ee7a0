import type { TimelineStep } from '../api/shapes.ts';

const SHORTEST_FOLDED_MS = 1000;
/** All the folded waits together, beside the work. */
const FOLDED_SHARE = 0.25;

type Span = { from: number; to: number };

/** `at` gives a time's place from 0 to 1. */
export type TimeScale = Span & { at(ms: number): number; folded: Span[] };

/** The stretches in which nothing began or ended, and no model or tool was at work. */
function idleSpans(steps: TimelineStep[], { from, to }: Span): Span[] {
  const busy: Span[] = [{ from: to, to }];
  for (const { step_type, created_at, started_at, finished_at, status } of steps) {
    const start = Date.parse(started_at ?? finished_at ?? created_at);
    const end = finished_at ? Date.parse(finished_at) : status === 'running' ? to : start;
    if (step_type === 'model' || step_type === 'tool') busy.push({ from: start, to: end });
    else busy.push({ from: start, to: start }, { from: end, to: end });
    busy.push({ from: Date.parse(created_at), to: Date.parse(created_at) });
  }
  const idle: Span[] = [];
  let reached = from;
  for (const span of busy.sort((one, other) => one.from - other.from)) {
    if (span.from - reached >= SHORTEST_FOLDED_MS) idle.push({ from: reached, to: span.from });
    reached = Math.max(reached, span.to);
  }
  return idle;
}

const lengthOf = ({ from, to }: Span): number => to - from;

/** A day's wait for an approval would leave no room for the seconds of work around it, so long waits are drawn short. */
export function timeScaleOf(steps: TimelineStep[], span: Span): TimeScale {
  const idle = idleSpans(steps, span);
  const busyMs = Math.max(
    idle.reduce((left, each) => left - lengthOf(each), lengthOf(span)),
    1,
  );
  const folded = idle.filter((each) => lengthOf(each) > busyMs);
  const foldedMs = (busyMs * FOLDED_SHARE) / folded.length;
  const drawnMs = (ms: number): number =>
    folded.reduce((drawn, each) => {
      const passed = Math.min(Math.max((ms - each.from) / lengthOf(each), 0), 1);
      return drawn - passed * (lengthOf(each) - foldedMs);
    }, ms - span.from);
  const wholeMs = Math.max(drawnMs(span.to), 1);
  return { ...span, folded, at: (ms) => Math.min(Math.max(drawnMs(ms) / wholeMs, 0), 1) };
}
