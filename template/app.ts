import { agent, app, service, tool } from 'refold';
import { z } from 'zod';
import { offlineModel } from './offline-model.ts';

const DAY_MS = 24 * 60 * 60 * 1000;

const orders = service({
  name: 'orders',
  tools: {
    refund: tool({
      description: 'Refund an amount of an order, in dollars.',
      input: z.object({ id: z.string(), amount: z.number().positive() }),
      approval: ({ amount }) => amount > 100,
      approvalTimeoutMs: 2 * DAY_MS,
      // After a crash it runs again with the same key.
      idempotent: true,
      // This moves no money. Call your payment provider here, and pass the key on to it.
      run: ({ id, amount }, { idempotencyKey }) => ({ id, refunded: amount, receipt: idempotencyKey }),
    }),
  },
});

const support = agent({
  name: 'support',
  instructions: 'You help customers with their orders. Be brief. If a refund is denied, say so and do not try again.',
  services: [orders],
});

export default app({ agents: [support], offlineModel });
