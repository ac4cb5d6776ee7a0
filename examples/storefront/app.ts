import { agent, app, type Principal, service, tool } from 'refold';
import { z } from 'zod';
import { ordersOf, refundedTo, refundOrder } from '../support/shop.ts';
import { offlineModel } from './offline-model.ts';

const allowanceOf = ({ attributes }: Principal): number => attributes.allowanceCents ?? 0;

const orders = service({
  name: 'orders',
  tools: {
    list: tool({
      description: "List the customer's orders, newest first.",
      input: z.object({}),
      readOnly: true,
      run: (_input, { principal }) => ordersOf(principal),
    }),
    refund: tool({
      description: 'Refund all or part of an order. A manager approves a large refund first.',
      input: z.object({ id: z.string().max(32), amountCents: z.int().positive() }),
      scopes: ['orders:write'],
      approval: ({ amountCents }, { principal }) => refundedTo(principal) + amountCents > allowanceOf(principal),
      approverScope: 'refunds:approve',
      approvalTimeoutMs: 7 * 24 * 3600_000,
      idempotent: true,
      // Two refunds at once may both pass `approval`, so the payment itself holds them to the allowance.
      run: ({ id, amountCents }, { principal, idempotencyKey, approved }) =>
        refundOrder(principal, id, amountCents, idempotencyKey, approved ? Infinity : allowanceOf(principal)),
    }),
  },
});

const support = agent({
  name: 'support',
  scopes: ['orders:write'],
  instructions: ({ tenant, attributes }) => `You help ${attributes.name} with their orders at ${tenant}. Be brief.
List the orders before you speak of one. Amounts are in US cents; speak of them in dollars.
If a refund is pending, say that a manager will look at it, and go on helping.`,
  services: [orders],
});

export default app({
  agents: [support],
  offlineModel,
  on: {
    // Stands in for a message to the managers' chat.
    approvalRequested: ({ principal, runId, interrupt }) =>
      console.log(`To the managers of ${principal.tenant}: run ${runId} waits for your answer to ${interrupt.id}`),
  },
});
