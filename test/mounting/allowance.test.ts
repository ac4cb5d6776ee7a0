import { join } from 'node:path';
import { scriptedModel, testApp } from 'refold/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import storefront from '../../examples/storefront/app.ts';
import { findUser } from '../../examples/storefront/users.ts';
import { readLedger } from '../../examples/support/ledger.ts';
import { refundOrder } from '../../examples/support/shop.ts';
import { scratchFolder } from '../harness/server.ts';

const ada = findUser('acme', 'ada');
const refund = (id) => ({ name: 'orders.refund', input: { id, amountCents: 3000 } });
const paid = () => readLedger().map(({ amountCents }) => amountCents);

test('two refunds at once cannot together exceed the allowance, and the second then goes to a manager', async () => {
  vi.stubEnv('LEDGER_FILE', join(scratchFolder(), 'ledger.jsonl'));
  onTestFinished(() => vi.unstubAllEnvs());
  const model = scriptedModel(({ userText, toolResults }) =>
    toolResults.length > 0
      ? toolResults.map(({ text }) => text).join()
      : { toolCalls: userText.split(' ').map(refund) },
  );
  const kit = await testApp(storefront, { model, principal: ada });
  onTestFinished(() => kit.stop());

  const both = await kit.run('support', '1001 1003');
  expect(paid()).toEqual([3000]);
  expect(both.output).toContain('Another refund has used up the allowance');

  // After a crash the call runs again, and must not take its own payment for another's.
  const [first] = readLedger();
  expect(refundOrder(ada, first.orderId, 3000, first.idempotencyKey, 5000)).toEqual(first);

  const { id, interrupts } = await kit.run('support', '1002');
  const answer = { interruptId: interrupts[0].id, status: 'resolved', payload: { approved: true } };
  await kit.resume(id, [answer], { principal: findUser('acme', 'max') });
  await kit.advance(0);
  expect(paid()).toEqual([3000, 3000]);
});
