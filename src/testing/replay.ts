import { readFile, writeFile } from 'node:fs/promises';
import { z } from 'zod';
import type { DefinitionStored } from '../../aggregates/definition/stream.ts';
import { checksum } from '../../aggregates/digest.ts';
import { streamName } from '../../aggregates/identifiers.ts';
import type { App } from '../authoring/agent.ts';
import { checkOptions } from '../authoring/check-options.ts';
import { describeDifference } from '../replay/describe.ts';
import { type Fixture, fixtureOf, fixtureText, parseFixture, streamsOf } from '../replay/fixture.ts';
import { type Recording, Records } from '../replay/records.ts';
import { replayAlone, replayRun, treeOf } from '../replay/replay-run.ts';
import { Today } from '../replay/today.ts';
import { type Environment, readSettings } from '../settings.ts';

export type ReplayOptions = {
  /** Writes today's requests into the file. By default, true if the variable REFOLD_ACCEPT is 1. */
  accept?: boolean;
  /** The only settings, such as limits: the process's own are not read. */
  env?: Environment;
};

const Options = z.strictObject({
  accept: z.boolean().optional(),
  env: z.record(z.string(), z.string().optional()).optional(),
});

const ACCEPT = 'If that is intended, run the test once with REFOLD_ACCEPT=1.';
const RECORD_AGAIN =
  'The run takes another course, for which the record has no outcomes. If that is intended, export a new run.';

async function open(fixture: Fixture, name: string): Promise<{ records: Records; root: Recording }> {
  const records = new Records(streamsOf(fixture));
  const root = await records.find(fixture.runId);
  if (!root) throw new Error(`${name} lacks the events of its run ${fixture.runId}. Export it again.`);
  return { records, root };
}

/** The fixture as today's code would have recorded it, given the same outcomes. */
async function accepted(today: Today, fixture: Fixture, name: string): Promise<Fixture> {
  const { records, root } = await open(fixture, name);
  const streams = { ...fixture.streams };
  for await (const recording of treeOf(records, root)) {
    const { created } = recording;
    const { differences, events } = await replayAlone(today, recording, ({ keepsCourse }) => keepsCourse);
    const fatal = differences.find(({ keepsCourse }) => !keepsCourse);
    if (fatal) throw new Error(`${describeDifference(fixture.runId, fatal)}\n${RECORD_AGAIN}`);
    const definition = today.codeFor(created, recording.definition)?.definition;
    if (differences.length === 0 || !definition) continue;
    const definitionChecksum = checksum(definition);
    const stored: DefinitionStored = {
      type: 'DefinitionStored',
      at: created.at,
      agentCode: definition.agentCode,
      content: definition,
    };
    streams[streamName('definition', definitionChecksum)] = [stored];
    streams[streamName('run', created.runId)] = events.map((event) =>
      event.type === 'RunCreated' ? { ...event, definitionChecksum } : event,
    );
  }
  // This leaves out the definitions that no run has any more.
  const renewed = await open({ ...fixture, streams }, name);
  return fixtureOf(renewed.records, renewed.root);
}

/**
 * Checks that today's code would have done what a recorded run did, and throws an error with the difference if not.
 * It needs no database and no key, and calls no model or tool. `refold export --run RUN_ID FILE` writes the file.
 *
 * @example
 * test('a large refund', () => replay(app, new URL('runs/refund.json', import.meta.url)));
 */
export async function replay(app: App, file: string | URL, options: ReplayOptions = {}): Promise<void> {
  checkOptions(Options, { ...options, env: { ...options.env } }, 'The options of replay');
  const { accept = process.env.REFOLD_ACCEPT === '1', env = {} } = options;
  const name = String(file);
  const fixture = parseFixture(new TextDecoder().decode(await readFile(file)), name);
  const today = new Today(app, readSettings(env));
  const { records, root } = await open(fixture, name);
  const difference = await replayRun(today, records, root);
  if (!difference) return;
  if (!accept)
    throw new Error(
      `${describeDifference(fixture.runId, difference)}\n${difference.keepsCourse ? ACCEPT : RECORD_AGAIN}`,
    );
  await writeFile(file, fixtureText(await accepted(today, fixture, name)));
}
