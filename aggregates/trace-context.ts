import { digest } from './digest.ts';

/** `traceId` is what responses, logs and tables show. `traceparent` names the caller's span, as in W3C Trace Context. */
export type TraceContext = { traceId: string; traceparent?: string };

type SpanContext = { traceId: string; spanId: string; isSampled: boolean };

type Random = { hex(length: number): string };

const TRACE_ID_LENGTH = 24;
/** What makes one of refold's ids as long as W3C's. */
const PADDING = '00000000';
const SANE_TRACE_ID = /^[\w.:-]{1,128}$/;
const W3C_TRACE_ID = /^(?!0{32})[\da-f]{32}$/;
/** A later version may add fields. */
const TRACEPARENT = /^(?!ff)(?!00.{53}-)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})(?:-|$)/;

export const newTraceId = (random: Random): string => random.hex(TRACE_ID_LENGTH);

export const isTraceId = (text: unknown): text is string => typeof text === 'string' && SANE_TRACE_ID.test(text);

export function parseTraceparent(text: unknown): SpanContext | undefined {
  const [, traceId, spanId, flags] = (typeof text === 'string' && TRACEPARENT.exec(text)) || [];
  return traceId && spanId && flags ? { traceId, spanId, isSampled: Number.parseInt(flags, 16) % 2 === 1 } : undefined;
}

export const formatTraceparent = ({ traceId, spanId, isSampled }: SpanContext): string =>
  `00-${traceId}-${spanId}-${isSampled ? '01' : '00'}`;

/** The id that the caller chose, or else that of the caller's span, or else a new one. What is malformed is ignored. */
export function traceContextFor(offered: { traceId?: unknown; traceparent?: unknown }, random: Random): TraceContext {
  const parent = parseTraceparent(offered.traceparent);
  const inherited = parent?.traceId.startsWith(PADDING) ? parent.traceId.slice(PADDING.length) : parent?.traceId;
  const traceId = isTraceId(offered.traceId) ? offered.traceId : (inherited ?? newTraceId(random));
  return parent ? { traceId, traceparent: formatTraceparent(parent) } : { traceId };
}

/** The 32 digits under which a tracing system knows the trace. */
export const w3cTraceIdOf = ({ traceId, traceparent }: TraceContext): string =>
  parseTraceparent(traceparent)?.traceId ??
  [traceId, PADDING + traceId].find((id) => W3C_TRACE_ID.test(id)) ??
  digest(traceId);
