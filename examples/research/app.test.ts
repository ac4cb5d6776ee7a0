import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { start } from 'refold';
import { expect, onTestFinished, test, vi } from 'vitest';
import researchApp from './app.ts';
import { offlineModel } from './offline-model.ts';

/** A store for this test alone, and the scripted model even where an API key is set. */
async function ask(question) {
  const folder = mkdtempSync(join(tmpdir(), 'research-'));
  const file = join(folder, 'searches.log');
  vi.stubEnv('SEARCHES_FILE', file);
  vi.stubEnv('FORUMS_DELAY_MS', '0');
  const flows = researchApp.flows.map((flow) => ({ ...flow, model: offlineModel }));
  const runtime = await start({ flows }, { env: { EVENT_STORE_URL: 'sqlite::memory:', READ_MODEL_URL: '' } });
  onTestFinished(async () => {
    await runtime.stop();
    rmSync(folder, { recursive: true });
  });
  const { id, interrupts } = await runtime.run('research', question);
  return {
    shown: interrupts[0].message,
    review: (payload) => runtime.resume(id, [{ interruptId: interrupts[0].id, status: 'resolved', payload }]),
    searches: () => readFileSync(file, 'utf8').trim().split('\n').sort(),
  };
}

test('the reviewer sees a draft from all three sources, and approving it searches none again', async () => {
  const { shown, review, searches } = await ask('Do heat pumps work in the cold?');
  expect(shown).toMatch(/-15 °C\. \(papers\).*boilers.*\(news\).*radiators\. \(forums\)/);
  const { output } = await review({ approved: true });
  expect(output).toEqual({ answer: shown.split('\n')[1], note: null, findings: 3 });
  expect(searches()).toEqual(['forums', 'news', 'papers']);
});

test('a draft that is turned down is not given, and an unclear review is refused', async () => {
  const { shown, review } = await ask('Who built the pyramids?');
  expect(shown).toContain('Nothing was found.');
  await expect(review({ approved: 'no' })).rejects.toMatchObject({ code: 'VALIDATION_FAILED' });
  const { output } = await review({ approved: false, note: 'No sources.' });
  expect(output).toEqual({ answer: null, note: 'No sources.', findings: 0 });
});
