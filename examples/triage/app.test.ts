import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { start } from 'refold';
import { expect, onTestFinished, test, vi } from 'vitest';
import triageApp from './app.ts';
import { offlineModel } from './offline-model.ts';

/** A store and a help desk for this test alone, and the scripted model even where an API key is set. */
async function openDesk() {
  const folder = mkdtempSync(join(tmpdir(), 'triage-'));
  const file = join(folder, 'helpdesk.jsonl');
  vi.stubEnv('HELPDESK_FILE', file);
  const flows = triageApp.flows.map((flow) => ({ ...flow, model: offlineModel }));
  const runtime = await start({ flows }, { env: { EVENT_STORE_URL: 'sqlite::memory:', READ_MODEL_URL: '' } });
  onTestFinished(async () => {
    await runtime.stop();
    rmSync(folder, { recursive: true });
  });
  const lines = () => (existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : []);
  return {
    runtime,
    actions: () => lines().map((line) => JSON.parse(line).action),
    async publish(ticket) {
      const { runs } = await runtime.publish('tickets.created', ticket, { id: ticket.id });
      await expect.poll(() => runtime.get(runs[0].id)).toMatchObject({ status: 'success' });
      return (await runtime.get(runs[0].id)).output;
    },
  };
}

test.each([
  ['The site is down!', 'engineering', true, ['assign', 'page']],
  ['I was charged twice.', 'billing', false, ['assign']],
])('"%s" goes to %s once, though it is delivered twice', async (text, team, urgent, done) => {
  const { publish, actions } = await openDesk();
  expect(await publish({ id: '7', text })).toEqual({ ticket: '7', team, urgent });
  await publish({ id: '7', text });
  expect(actions().sort()).toEqual(done);
});

test('a member who starts the flow by hand does not get the scopes of its trigger', async () => {
  const { runtime, actions } = await openDesk();
  const run = await runtime.run('triage', { id: '7', text: 'The site is down!' }, { principal: { id: 'bob' } });
  expect(run).toMatchObject({ status: 'failed', error: { code: 'missing_scopes' } });
  expect(actions()).toEqual([]);
});
