import { expect, onTestFinished, TestRunner } from 'vitest';
import { idInStream } from '../../aggregates/identifiers.ts';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { describeDifference } from '../../src/replay/describe.ts';
import { Records } from '../../src/replay/records.ts';
import { replayAlone } from '../../src/replay/replay-run.ts';
import { Today } from '../../src/replay/today.ts';
import { readSettings } from '../../src/settings.ts';

const stores = new WeakMap();
const excused = new WeakSet();

/** For a test whose code decides otherwise when it is asked again. The caller says why. */
export const cannotReplay = (_why) => void excused.add(TestRunner.getCurrentTest());

async function differencesIn(url, apps) {
  const store = await openEventStore(url);
  const records = new Records(store);
  const todays = apps.map(({ app, env }) => new Today(app, readSettings(env)));
  const differences = [];
  try {
    for (
      let page = await store.readTips(null, 5000), seen = new Set();
      page.length > 0;
      page = await store.readTips(page.at(-1).position, 5000)
    ) {
      for (const { stream } of page) {
        const runId = idInStream('run', stream);
        const recording = runId !== undefined && !seen.has(runId) && seen.add(runId) && (await records.find(runId));
        if (!recording) continue;
        const found = [];
        for (const today of todays)
          if (found.every(Boolean)) found.push((await replayAlone(today, recording)).differences[0]);
        if (found.every(Boolean)) differences.push(describeDifference(runId, found[0]));
      }
    }
  } finally {
    await store.close();
  }
  return differences;
}

/** Once the test is over, every run in the store must replay as a match under one of the apps that were started on it. */
export function replayAtEnd(app, env) {
  const test = TestRunner.getCurrentTest();
  const known = stores.get(test) ?? stores.set(test, new Map()).get(test);
  const url = env.EVENT_STORE_URL;
  if (known.get(url)?.push({ app, env })) return;
  known.set(url, [{ app, env }]);
  onTestFinished(async ({ task }) => {
    if (excused.has(test) || task.result?.state === 'fail') return;
    expect((await differencesIn(url, known.get(url))).slice(0, 3).join('\n')).toBe('');
  });
}
