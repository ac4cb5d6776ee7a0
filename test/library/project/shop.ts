import { agent, app, service, tool } from 'refold';
import { z } from 'zod';

declare const db: { orders: { find(id: string): Promise<{ id: string; total: number } | undefined> } };
declare const payments: {
  refund(
    input: { id: string; amount: number },
    options: { idempotencyKey: string; signal: AbortSignal },
  ): Promise<void>;
};

export const orders = service({
  name: 'orders',
  tools: {
    lookup: tool({
      description: 'Find an order by its id.',
      input: z.object({ id: z.string() }),
      readOnly: true,
      run: async ({ id }) => db.orders.find(id),
    }),
    refund: tool({
      description: 'Refund an order.',
      input: z.object({ id: z.string(), amount: z.number() }),
      scopes: ['orders:write'],
      approval: ({ amount }) => amount > 100,
      idempotent: true,
      run: async (input, { idempotencyKey, signal }) => payments.refund(input, { idempotencyKey, signal }),
    }),
  },
});

export const support = agent({
  name: 'support',
  description: 'Answers order questions and issues refunds.',
  instructions: 'You help customers with their orders.',
  services: [orders],
});

export default app({ services: [orders], agents: [support] });
