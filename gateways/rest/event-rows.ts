import { isJsonObject } from '../../aggregates/json.ts';
import type { StoredEvent } from '../../aggregates/stored-event.ts';
import type { EventLog } from '../../projections/ports.ts';

/** Few, because one event may hold megabytes. */
const EVENTS_PER_READ = 16;

/** Whoever knew it could foretell the run's idempotency keys. */
const WITHHELD_FACT = 'keySeed';

const snakeCase = (key: string): string => key.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);

function snakeCased(fact: unknown): unknown {
  if (Array.isArray(fact)) return fact.map(snakeCased);
  if (!isJsonObject(fact)) return fact;
  const shown = Object.entries(fact).filter(([key]) => key !== WITHHELD_FACT);
  return Object.fromEntries(shown.map(([key, value]) => [snakeCase(key), snakeCased(value)]));
}

function eventRow({ id, version, position, schemaVersion, correlationId, causationId, event }: StoredEvent): object {
  const { type, at, content = null, ...facts } = event;
  return {
    id,
    version,
    position,
    type,
    schema_version: schemaVersion,
    at,
    correlation_id: correlationId,
    causation_id: causationId,
    data: snakeCased(facts),
    content,
  };
}

/** A stream's events as they were stored, read only as they are asked for. */
export async function* eventRows(log: EventLog, stream: string, afterVersion: number): AsyncGenerator<object> {
  for (let after = afterVersion; ; after += EVENTS_PER_READ) {
    const events = await log.read(stream, after, EVENTS_PER_READ);
    yield* events.map(eventRow);
    if (events.length < EVENTS_PER_READ) return;
  }
}
