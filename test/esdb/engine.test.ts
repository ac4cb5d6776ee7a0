import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../harness/server.ts';
import { approvalOf, openShop, REFUND } from '../rest/shop.ts';
import { newEsdbUrl } from './store-url.ts';

test('an approval outlives a restart, its tool runs once, and the lists show it', async () => {
  const env = { EVENT_STORE_URL: await newEsdbUrl(), READ_MODEL_URL: `sqlite:${join(scratchFolder(), 'read.db')}` };
  const before = await openShop(env);
  const run = await (await before.as('ada')).run('support', { thread_id: 't1' });
  await before.runtime.stop();

  const after = await openShop(env);
  const ada = await after.as('ada');
  await expect.poll(() => ada.read('/api/approvals')).toMatchObject([{ run_id: run.run_id, input: REFUND }]);
  expect(await ada.post(`/api/runs/${run.run_id}/resume`, approvalOf(run))).toMatchObject({ status: 200 });
  expect(await ada.reach(run.run_id, 'success')).toMatchObject({ output: 'Done.' });
  expect([before.refunds, after.refunds]).toEqual([[], [REFUND]]);
  await expect.poll(() => ada.read('/api/runs')).toMatchObject([{ run_id: run.run_id, status: 'success' }]);
  expect(await ada.read('/api/threads')).toMatchObject([{ thread_id: 't1' }]);
  expect(await ada.read('/api/approvals')).toEqual([]);
});
