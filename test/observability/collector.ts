import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import protobuf from 'protobufjs';
import { onTestFinished } from 'vitest';

/** The fields of OTLP's trace request that the tests read, under their numbers in the specification. */
const Request = protobuf
  .parse(`syntax = "proto3";
    message Request { repeated ResourceSpans resourceSpans = 1; }
    message ResourceSpans { Resource resource = 1; repeated ScopeSpans scopeSpans = 2; }
    message Resource { repeated Pair attributes = 1; }
    message ScopeSpans { repeated Span spans = 2; }
    message Span {
      bytes traceId = 1; bytes spanId = 2; bytes parentSpanId = 4; string name = 5; int32 kind = 6;
      fixed64 start = 7; fixed64 end = 8; repeated Pair attributes = 9; Status status = 15;
    }
    message Status { string message = 2; int32 code = 3; }
    message Pair { string key = 1; Value value = 2; }
    message Value { oneof value { string text = 1; bool flag = 2; int64 whole = 3; double real = 4; List list = 5; } }
    message List { repeated Value values = 1; }`)
  .root.lookupType('Request');

const plain = ({ text, flag, whole, real, list }) => list?.values.map(plain) ?? text ?? flag ?? whole ?? real;
const objectOf = (pairs = []) => Object.fromEntries(pairs.map(({ key, value }) => [key, plain(value)]));

const spansIn = (bytes) =>
  Request.toObject(Request.decode(bytes), { longs: Number }).resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans
      .flatMap(({ spans }) => spans)
      .map((span) => ({
        ...span,
        traceId: span.traceId.toString('hex'),
        spanId: span.spanId.toString('hex'),
        parentSpanId: span.parentSpanId?.toString('hex'),
        attributes: objectOf(span.attributes),
        service: objectOf(resource.attributes)['service.name'],
      })),
  );

/** An OTLP/HTTP receiver on loopback. One that `hangs` takes requests and answers none. */
export async function collector({ hangs = false } = {}) {
  const [spans, requests] = [[], []];
  const server = createServer(async (req, res) => {
    const body = await buffer(req);
    requests.push({ path: req.url, headers: req.headers, text: body.toString() });
    if (hangs) return;
    spans.push(...spansIn(body));
    res.end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const env = (more = {}) => ({ OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${server.address().port}`, ...more });
  const label = ({ service, name }) => (service === 'refold' ? name : `${service}: ${name}`);
  /** Each span as the line of names that leads to it, from the id of a parent that was not received, if there is one. */
  const lineTo = (span) => {
    const parent = spans.find(({ spanId, traceId }) => spanId === span.parentSpanId && traceId === span.traceId);
    return [parent ? lineTo(parent) : span.parentSpanId, label(span)].filter(Boolean).join(' > ');
  };
  return {
    spans,
    requests,
    env,
    lines: () => spans.map(lineTo).sort(),
    named: (name) => spans.find((span) => span.name === name),
  };
}
