import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { start } from 'refold';
import { expect, onTestFinished, test, vi } from 'vitest';
import supportApp from './app.ts';
import { readLedger } from './ledger.ts';
import { offlineModel } from './offline-model.ts';

const ada = { id: 'ada', scopes: ['orders:write'] };

/** A store and a ledger for this test alone, and the scripted model even where an API key is set. */
async function openShop() {
  const folder = mkdtempSync(join(tmpdir(), 'support-'));
  vi.stubEnv('LEDGER_FILE', join(folder, 'ledger.jsonl'));
  const agents = supportApp.agents.map((agent) => ({ ...agent, model: offlineModel }));
  const runtime = await start({ agents }, { env: { EVENT_STORE_URL: 'sqlite::memory:', READ_MODEL_URL: '' } });
  onTestFinished(async () => {
    await runtime.stop();
    rmSync(folder, { recursive: true });
  });
  return {
    ask: (text, principal = ada, threadId = undefined) => runtime.run('support', text, { principal, threadId }),
    cancel: ({ id }) => runtime.cancel(id),
    answer: ({ id, interrupts }, payload) =>
      runtime.resume(id, [{ interruptId: interrupts[0].id, status: 'resolved', payload }]),
  };
}

test.each([
  ['where is my order 1002', 'Order 1002 (Mechanical keyboard, $129.00) is on its way.'],
  ['Please refund order 9999', 'There is no order 9999'],
  ['Nice weather today', 'I only know about orders.'],
])('"%s" is answered with no approval', async (text, answer) => {
  const { ask } = await openShop();
  const { output } = await ask(text);
  expect(output).toContain(answer);
  expect(output).toContain('Scripted model, not an AI');
});

test('a refund is paid only once it is approved, and only once', async () => {
  const { ask, answer } = await openShop();
  const run = await ask('Please refund order 1001');
  expect(run.interrupts).toMatchObject([{ tool: 'orders.refund', input: { id: '1001', amountCents: 4999 } }]);
  expect(readLedger()).toEqual([]);

  expect((await answer(run, { approved: true })).output).toContain('I have refunded $49.99');
  await answer(run, { approved: true });
  expect((await ask('Please refund order 1001')).output).toContain('nothing left to refund');
  expect(readLedger()).toMatchObject([{ customer: 'ada', orderId: '1001', amountCents: 4999 }]);
});

test('a refund that names no order is for the latest, and a denial pays nothing', async () => {
  const { ask, answer } = await openShop();
  const run = await ask('I want a refund');
  expect(run.interrupts).toMatchObject([{ input: { id: '1003' } }]);
  expect((await answer(run, { approved: false, reason: 'It was a gift.' })).output).toContain('It was a gift.');
  expect(readLedger()).toEqual([]);
});

test('approved refunds never add up to more than was paid', async () => {
  const { ask, answer } = await openShop();
  const runs = [await ask('Refund $30 of order 1001'), await ask('Refund $30 of order 1001')];
  const outputs = await Promise.all(runs.map(async (run) => (await answer(run, { approved: true })).output));
  expect(outputs.join()).toContain('Only $19.99 of order 1001 is left');
  expect(readLedger()).toMatchObject([{ amountCents: 3000 }]);
});

test("one customer's refund does not show on another's order", async () => {
  const { ask, answer } = await openShop();
  await answer(await ask('Please refund order 1001'), { approved: true });
  expect((await ask('Where is order 1001?')).output).toContain('has been refunded');
  expect((await ask('Where is order 1001?', { id: 'bob' })).output).not.toContain('has been refunded');
});

test('a caller without the scope gets no refund, and nobody is asked', async () => {
  const { ask } = await openShop();
  const run = await ask('Please refund order 1001', { id: 'guest' });
  expect(run).toMatchObject({ status: 'success', output: expect.stringContaining('I could not do that.') });
  expect(readLedger()).toEqual([]);
});

test('the conversation goes on after a cancelled refund', async () => {
  const { ask, cancel } = await openShop();
  await cancel(await ask('I want a refund', ada, 'visit'));
  expect((await ask('Where is order 1002?', ada, 'visit')).output).toContain('is on its way');
});
