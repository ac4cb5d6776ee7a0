import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ALL_PAUSES } from '../../aggregates/pauses.ts';
import { changePause } from '../../commands/pause.ts';
import { ALL_TABLES } from '../../projections/tables/all-tables.ts';
import { rebuildTables } from '../../projections/tables/index.ts';
import { openReadDatabase } from '../../src/adapters/read-model/index.ts';
import { exportLog } from '../../src/backup/export-log.ts';
import { importLog } from '../../src/backup/import-log.ts';
import { runtimeOn } from '../../src/runtime.ts';
import { lacks, scratchDatabase } from '../harness/databases.ts';
import { scratchFolder } from '../harness/server.ts';
import { LONG_WAIT_MS, rowsIn } from '../tables/world.ts';
import { storedEvents } from './declarations.ts';
import { settingsOf, startAt, timeFrom } from './kept-engine.ts';

const STORES = fileURLToPath(new URL('../../surface/stores', import.meta.url));
const NAMES = readdirSync(STORES).filter((name) => !name.startsWith('.'));
/** By then a store's sleeps and retry delays are over, and none of its deadlines has passed. */
const OPENED_AFTER_MS = 2 * 3_600_000;

const unpacked = (name, file) => gunzipSync(readFileSync(join(STORES, name, `${file}.gz`)));
const eventsIn = (name) =>
  unpacked(name, 'log.jsonl')
    .toString()
    .trim()
    .split('\n')
    .flatMap((line) => JSON.parse(line).event ?? []);

test('every type of event is in a kept store, and every type in a kept store is still known', () => {
  const kept = new Set(NAMES.flatMap(eventsIn).map(({ type }) => type));
  expect([...kept].sort(), 'A new type needs a new store in surface/stores').toEqual(storedEvents().names);
});

async function imported(name, url) {
  const urls = { EVENT_STORE_URL: url };
  await importLog([unpacked(name, 'log.jsonl')], settingsOf(urls), { checked() {}, imported() {} });
  return urls;
}

function copied(name) {
  const path = join(scratchFolder(), 'events.db');
  writeFileSync(path, unpacked(name, 'events.db'));
  return { EVENT_STORE_URL: `sqlite:${path}` };
}

async function resumeAndRebuild(name, urls) {
  const { createApp, ENV, PAUSED, EFFECTS } = await import(join(STORES, name, 'app.ts'));
  const world = { isDown: false, effects: [] };
  const time = timeFrom(Date.parse(eventsIn(name).at(-1).at) + OPENED_AFTER_MS);
  const engine = await startAt(time, createApp(world), { ...ENV, ...urls });
  onTestFinished(() => engine.stop(0));
  const { context, log, logger, tables } = engine;
  const runtime = runtimeOn(engine);
  const database = await openReadDatabase(settingsOf(urls).readModelUrl);
  onTestFinished(() => database.close());
  const rows = async () => {
    expect(await tables.caughtUp(LONG_WAIT_MS)).toBe(true);
    return rowsIn(database, ALL_TABLES);
  };
  async function answer(id, payload) {
    const { interrupts } = await runtime.get(id);
    await runtime.resume(id, [{ interruptId: interrupts[0].id, status: 'resolved', payload }]);
  }

  for (const [id, paused] of Object.entries(PAUSED)) if ('answer' in paused) await answer(id, paused.answer);
  for (const agentCode of (await context.pauses.load(ALL_PAUSES)).keys())
    await changePause(context, { type: 'UnpauseAgent', agentCode });
  for (const [id, { output }] of Object.entries(PAUSED))
    await expect.poll(() => runtime.get(id), { message: id }).toMatchObject({ status: 'success', output });

  // What still waits is a deferred call, whose id is derived.
  const unfinished = async () => (await rows()).runs.filter(({ status }) => !/success|failed|cancelled/.test(status));
  for (const { run_id } of await unfinished()) await answer(run_id, { approved: true });
  await expect.poll(unfinished).toEqual([]);
  expect(world.effects.sort()).toEqual(EFFECTS);
  await expect.poll(() => text(exportLog(log, () => {}))).not.toContain('ErasureRequested');

  // Chores may still append, so the two are compared once both have seen the same log.
  const rebuilt = await openReadDatabase(`sqlite:${join(scratchFolder(), 'rebuilt.db')}`);
  onTestFinished(() => rebuilt.close());
  for (let head = null; head !== (await log.head()); ) {
    head = await log.head();
    await rebuildTables({ database: rebuilt, log, logger, onProgress() {} });
    const live = await rows();
    if (head !== (await log.head())) continue;
    expect(await rowsIn(rebuilt, ALL_TABLES)).toEqual(live);
    expect(live.runs.map(({ run_id }) => run_id)).toEqual(expect.arrayContaining(Object.keys(PAUSED)));
  }
}

describe.each(NAMES)('the store of %s resumes and rebuilds', (name) => {
  test('as its SQLite file', () => resumeAndRebuild(name, copied(name)));

  test.skipIf(lacks('postgres'))('as its export, on PostgreSQL', async () =>
    resumeAndRebuild(name, await imported(name, await scratchDatabase('postgres'))),
  );
});
