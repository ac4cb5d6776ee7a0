import { ROOT_CONTEXT, SpanKind, SpanStatusCode, TraceFlags, trace } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { defaultResource, resourceFromAttributes } from '@opentelemetry/resources';
import {
  AlwaysOnSampler,
  BasicTracerProvider,
  BatchSpanProcessor,
  type SpanExporter,
} from '@opentelemetry/sdk-trace-base';
import type { Logger } from '../../projections/ports.ts';
import type { TracingSettings } from '../settings/tracing.ts';
import type { Span } from './spans.ts';

type SpanExport = { send(traceId: string, span: Span): void; flush(): Promise<void> };

/** A spell of failures is logged once. */
function otlpExporter({ url, headers }: TracingSettings, logger: Logger): SpanExporter {
  const exporter = new OTLPTraceExporter({ url, headers });
  let isFailing = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        const { error } = result;
        if (error && !isFailing)
          logger.warn({ why: error.message }, 'Spans cannot be sent, and are dropped. Check the OTLP collector.');
        if (!error && isFailing) logger.info({}, 'Spans are being sent again.');
        isFailing = error !== undefined;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}

/** Queues finished spans, within a bound, and sends them in the background. It leaves the host app's own tracer alone. */
export function openSpanExport(settings: TracingSettings, logger: Logger): SpanExport {
  // The SDK takes ids only from its generator.
  let next = { traceId: '', spanId: '' };
  const provider = new BasicTracerProvider({
    resource: defaultResource().merge(resourceFromAttributes(settings.resource)),
    sampler: new AlwaysOnSampler(),
    idGenerator: { generateTraceId: () => next.traceId, generateSpanId: () => next.spanId },
    spanProcessors: [new BatchSpanProcessor(otlpExporter(settings, logger))],
  });
  const tracer = provider.getTracer('refold');
  return {
    send(traceId, { id, parentId, name, kind, attributes, startedAt, endedAt, error }) {
      next = { traceId, spanId: id };
      const parent = parentId
        ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: parentId, traceFlags: TraceFlags.SAMPLED })
        : ROOT_CONTEXT;
      const span = tracer.startSpan(name, { kind: SpanKind[kind], attributes, startTime: new Date(startedAt) }, parent);
      if (error)
        span.setAttribute('error.type', error.code).setStatus({ code: SpanStatusCode.ERROR, message: error.message });
      span.end(new Date(endedAt));
    },
    // A failure has been logged.
    flush: () => provider.shutdown().catch(() => {}),
  };
}
