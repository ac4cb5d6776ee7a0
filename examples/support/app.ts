import { agent, app, service, tool } from 'refold';
import { z } from 'zod';
import { offlineModel } from './offline-model.ts';
import { findOrder, ordersOf, refundOrder } from './shop.ts';

const orderId = z.string().max(32).describe('The order number, such as 1001.');

// The customer is always `principal`, the verified caller, and never an input: a model can be talked into any input.
const orders = service({
  name: 'orders',
  tools: {
    list: tool({
      description: "List the customer's orders, newest first.",
      input: z.object({}),
      readOnly: true,
      run: (_input, { principal }) => ordersOf(principal),
    }),
    lookup: tool({
      description: "Find one of the customer's orders.",
      input: z.object({ id: orderId }),
      readOnly: true,
      run: ({ id }, { principal }) => findOrder(principal, id),
    }),
    refund: tool({
      description: 'Refund all or part of an order. A person approves it first.',
      input: z.object({ id: orderId, amountCents: z.int().positive() }),
      scopes: ['orders:write'],
      approval: true,
      // After a crash it runs again with the same key, and the ledger pays each key once.
      idempotent: true,
      run: ({ id, amountCents }, { principal, idempotencyKey }) =>
        refundOrder(principal, id, amountCents, idempotencyKey),
    }),
  },
});

const support = agent({
  name: 'support',
  description: 'Answers questions about orders, and refunds them.',
  instructions: `You help the customers of a small shop with their orders. Be brief.
Look an order up before you speak of it or refund it. If the customer names none, take their latest.
Refund what is left of the order, unless they ask for less. Amounts are in US cents; speak of them in dollars.
Do not ask for confirmation: a person approves every refund. If one is denied, say so, and do not try again.`,
  services: [orders],
});

export default app({ services: [orders], agents: [support], offlineModel });
