import { HttpAgent } from '@ag-ui/client';
import { expect, test } from 'vitest';
import { EXAMPLE, project } from './refold.ts';

test('a refund asked for before a kill -9 and approved twice after it is paid once', async () => {
  const { listening, ledger, refold } = project();
  const first = await listening(['dev', EXAMPLE]);
  expect(first.seen.stdout).toMatch(/POST \/api\/agents\/support\/agui.*scripted model.*OPENAI_API_KEY.*events\.db/s);
  const initialMessages = [{ id: 'm1', role: 'user', content: 'Please refund order 1001' }];
  const client = new HttpAgent({ url: `${first.url}/api/agents/support/agui`, threadId: 'story', initialMessages });
  await client.runAgent({ runId: 'ask' });
  expect(client.pendingInterrupts).toMatchObject([{ reason: 'tool_call' }]);
  const resume = [{ interruptId: client.pendingInterrupts[0].id, status: 'resolved', payload: { approved: true } }];
  expect(ledger()).toEqual([]);

  await first.kill('SIGKILL');
  const second = await listening(['dev', EXAMPLE], { SERVER_PORT: new URL(first.url).port });
  const otherTab = new HttpAgent({ url: client.url, threadId: 'story', initialMessages: client.messages });
  for (const tab of [client, otherTab]) {
    await tab.runAgent({ resume });
    expect(tab.messages.at(-1).content).toContain('I have refunded $49.99 for order 1001.');
  }
  expect(ledger()).toMatchObject([{ orderId: '1001', amountCents: 4999 }]);

  const { stdout } = await refold(['show', 'ask']);
  expect(stdout).toMatch(/input +Please refund.*wait +for approval of orders.refund.*approved by dev.*end +success/s);
  expect(await second.kill('SIGTERM')).toMatchObject({ code: 0, stderr: '' });
});
