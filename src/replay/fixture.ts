import { z } from 'zod';
import { streamName } from '../../aggregates/identifiers.ts';
import { parseJson } from '../../aggregates/json.ts';
import { type DomainEvent, SCHEMA_VERSION, type StoredEvent, upcast } from '../../aggregates/stored-event.ts';
import type { Recording, Records, Streams } from './records.ts';
import { treeOf } from './replay-run.ts';

// One run with all that its replay reads, as a JSON document with one event to a line, so that a change is a small diff.

export const FIXTURE_START = '{"format":"refold-run"';
const FORMAT_VERSION = 1;

export type Fixture = { runId: string; schemaVersion: number; streams: Record<string, DomainEvent[]> };

const Document = z.object({
  format: z.literal('refold-run'),
  version: z.int(),
  schema_version: z.int(),
  run_id: z.string(),
  streams: z.record(z.string(), z.array(z.looseObject({ type: z.string(), at: z.string() }))),
});

export function fixtureText({ runId, schemaVersion, streams }: Fixture): string {
  const head = `${FIXTURE_START},"version":${FORMAT_VERSION},"schema_version":${schemaVersion},"run_id":${JSON.stringify(runId)}`;
  const each = Object.entries(streams).map(
    ([name, events]) => `${JSON.stringify(name)}:[\n${events.map((event) => JSON.stringify(event)).join(',\n')}\n]`,
  );
  return `${head},"streams":{\n${each.join(',\n')}\n}}\n`;
}

/** `name` is the file's, for the error. */
export function parseFixture(text: string, name: string): Fixture {
  const { data } = Document.safeParse(parseJson(text));
  if (!data) throw new Error(`${name} is not a whole run in UTF-8, as "refold export --run RUN_ID FILE" writes one.`);
  if (data.version > FORMAT_VERSION) throw new Error(`${name} was written by a newer refold. Upgrade refold.`);
  return { runId: data.run_id, schemaVersion: data.schema_version, streams: data.streams };
}

export const streamsOf = ({ schemaVersion, streams }: Fixture): Streams => ({
  read: async (stream, afterVersion) =>
    (Object.hasOwn(streams, stream) ? (streams[stream] ?? []) : [])
      .map((event, index) => ({ stream, version: index + 1, schemaVersion, size: 0, event }) as StoredEvent)
      .slice(afterVersion),
});

/** Later turns are left out. A fork may have read a summary of any time before it. */
function lastVersionRead({ events }: Recording): number {
  const turn = events.find((event) => event.type === 'TurnTaken');
  return turn?.threadVersion ?? Infinity;
}

export async function fixtureOf(records: Records, root: Recording): Promise<Fixture> {
  const streams: Fixture['streams'] = {};
  const add = async (name: string, lastVersion = Infinity): Promise<void> => {
    if ((streams[name]?.length ?? 0) >= lastVersion) return;
    streams[name] = (await records.streams.read(name, 0)).slice(0, lastVersion).map(upcast);
  };
  for await (const recording of treeOf(records, root)) {
    const { created, events, thread } = recording;
    streams[streamName('run', created.runId)] = events;
    await add(streamName('definition', created.definitionChecksum), 1);
    if (thread) await add(streamName('thread', thread.id), lastVersionRead(recording));
  }
  return { runId: root.created.runId, schemaVersion: SCHEMA_VERSION, streams };
}
