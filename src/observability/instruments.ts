import { Counter, Gauge, Histogram, Registry } from 'prom-client';

const REQUEST_SECONDS = [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60];
const STEP_SECONDS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300];

/** On a registry of their own, which leaves the host app's alone. */
export function createInstruments() {
  const registry = new Registry();
  const options = <Label extends string>(name: string, help: string, labelNames: Label[]) => ({
    name: `refold_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  return {
    registry,
    queueDepth: new Gauge(options('queue_depth', 'Runs that wait for a slot, as this node last heard.', [])),
    executing: new Gauge(options('runs_executing', 'Runs that this node executes.', [])),
    runsEnded: new Counter(options('runs_ended_total', 'Runs whose end this node recorded.', ['agent', 'status'])),
    stepSeconds: new Histogram({
      ...options('step_duration_seconds', 'How long attempts at steps took.', ['kind', 'name', 'status']),
      buckets: STEP_SECONDS,
    }),
    tokens: new Counter(options('model_tokens_total', 'Tokens that providers reported.', ['model', 'type'])),
    storeUp: new Gauge(options('event_store_up', 'Whether the event store answers in time.', [])),
    lagSeconds: new Gauge(options('projector_lag_seconds', 'The age of the oldest event that the tables lack.', [])),
    projectorStopped: new Gauge(options('projector_stopped', 'Whether the projector has given up.', [])),
    outboundBreakers: new Gauge(
      options('outbound_breakers', 'Failing targets, by the state of their breakers.', ['state']),
    ),
    toolBreakers: new Gauge(
      options('tool_breakers', "1 for the state of each failing tool's breaker.", ['tool', 'state']),
    ),
    requestSeconds: new Histogram({
      ...options('http_request_duration_seconds', 'How long HTTP requests took.', ['method', 'route', 'status']),
      buckets: REQUEST_SECONDS,
    }),
    memoryBytes: new Gauge(options('process_resident_memory_bytes', 'The memory that this process holds.', [])),
  };
}

export type Instruments = ReturnType<typeof createInstruments>;
