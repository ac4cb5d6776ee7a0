import { digest } from '../digest.ts';
import { formatTraceparent, parseTraceparent, type TraceContext, w3cTraceIdOf } from '../trace-context.ts';
import type { Run, Step } from './state.ts';

// Span ids and sampling follow from what is recorded, so every node agrees on them, and nothing is kept in between.

/** The share of traces that is exported, unless the caller's own choice is followed. */
export type Sampling = { ratio: number; followsCaller: boolean };

const SPAN_ID_LENGTH = 16;
const LOT_DIGITS = 12;

/** With no `place`, the span is the run's own. */
export const spanIdOf = (runId: string, ...place: (string | number)[]): string =>
  digest([runId, ...place]).slice(0, SPAN_ID_LENGTH);

/** Of the attempt that is under way or, once the step has ended, of its last. */
export const stepSpanIdOf = (run: Run, step: Step): string => spanIdOf(run.id, step.path, step.setbacks.length + 1);

export function isSampled(trace: TraceContext, { ratio, followsCaller }: Sampling): boolean {
  const caller = followsCaller ? parseTraceparent(trace.traceparent) : undefined;
  return caller?.isSampled ?? Number.parseInt(w3cTraceIdOf(trace).slice(-LOT_DIGITS), 16) < ratio * 16 ** LOT_DIGITS;
}

/** What a step tells whoever it calls. With no `sampling` there are no spans here, and the caller's is passed on. */
export function traceparentOf(run: Run, step: Step, sampling?: Sampling): string | undefined {
  const { origin } = run;
  if (!sampling) return origin.traceparent;
  const spanId = stepSpanIdOf(run, step);
  return formatTraceparent({ traceId: w3cTraceIdOf(origin), spanId, isSampled: isSampled(origin, sampling) });
}
