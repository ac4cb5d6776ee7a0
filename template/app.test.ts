import { scriptedModel, testApp } from 'refold/testing';
import { expect, onTestFinished, test } from 'vitest';
import app from './app.ts';

const DAY_MS = 24 * 60 * 60 * 1000;

async function askForRefund(amount: number) {
  const kit = await testApp(app, {
    model: scriptedModel([{ toolCalls: [{ name: 'orders.refund', input: { id: '1001', amount } }] }, 'Anything else?']),
    stubs: { 'orders.refund': ({ id }) => ({ id, refunded: amount, receipt: 'test' }) },
    principal: { id: 'ada' },
  });
  onTestFinished(kit.stop);
  return { kit, run: await kit.run('support', 'I want a refund.') };
}

test('a small refund is made at once', async () => {
  const { kit, run } = await askForRefund(20);
  expect(run.status).toBe('success');
  expect(kit.calls).toMatchObject([{ tool: 'orders.refund', input: { id: '1001', amount: 20 } }]);
});

test('a large refund waits for approval', async () => {
  const { kit, run } = await askForRefund(250);
  expect(run.status).toBe('waiting_input');
  expect(kit.calls).toEqual([]);

  await kit.resume(
    run.id,
    run.interrupts.map(({ id }) => ({ interruptId: id, status: 'resolved', payload: { approved: true } })),
  );
  expect(kit.calls).toMatchObject([{ tool: 'orders.refund', input: { amount: 250 } }]);
});

test('a large refund that nobody approves is never made', async () => {
  const { kit, run } = await askForRefund(250);
  await kit.advance(3 * DAY_MS);
  expect((await kit.get(run.id)).status).toBe('success');
  expect(kit.calls).toEqual([]);
});
