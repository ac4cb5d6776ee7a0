import type { Principal } from 'refold';
import { appendToLedger, type Refund, readLedger } from './ledger.ts';

export type Order = { id: string; item: string; status: string; paidCents: number; refundableCents: number };

/** Stands in for your database. So that anyone can try it, each customer has a copy of these, newest first. */
const PURCHASES = [
  { id: '1003', item: 'Desk lamp', status: 'being packed', paidCents: 3500 },
  { id: '1002', item: 'Mechanical keyboard', status: 'on its way', paidCents: 12_900 },
  { id: '1001', item: 'Headphones', status: 'delivered', paidCents: 4999 },
];

export const dollars = (cents: number): string => `$${(cents / 100).toFixed(2)}`;

export function ordersOf({ id, tenant }: Principal): Order[] {
  const refunds = readLedger().filter((refund) => refund.customer === id && refund.tenant === tenant);
  return PURCHASES.map((purchase) => ({
    ...purchase,
    refundableCents: refunds
      .filter(({ orderId }) => orderId === purchase.id)
      .reduce((left, { amountCents }) => left - amountCents, purchase.paidCents),
  }));
}

export const refundedTo = (customer: Principal): number =>
  ordersOf(customer).reduce((sum, order) => sum + order.paidCents - order.refundableCents, 0);

/** What a tool throws is shown to the model, which can then explain it. */
export function findOrder(customer: Principal, orderId: string): Order {
  const order = ordersOf(customer).find(({ id }) => id === orderId);
  if (!order) throw new Error(`There is no order ${orderId} on this account.`);
  return order;
}

/**
 * Nothing is awaited between the checks and the write, so no other refund in this process can come between them.
 * With several processes, make this one database transaction.
 */
export function refundOrder(
  customer: Principal,
  orderId: string,
  amountCents: number,
  idempotencyKey: string,
  maxTotalCents = Infinity,
): Refund {
  const earlier = readLedger().find((refund) => refund.idempotencyKey === idempotencyKey);
  if (earlier) return earlier;
  const { refundableCents } = findOrder(customer, orderId);
  if (amountCents > refundableCents) {
    throw new Error(`Only ${dollars(refundableCents)} of order ${orderId} is left to refund.`);
  }
  if (refundedTo(customer) + amountCents > maxTotalCents) {
    throw new Error(
      'Another refund has used up the allowance, so nothing was paid. Ask again, and a manager will decide.',
    );
  }
  const refund = { idempotencyKey, customer: customer.id, tenant: customer.tenant, orderId, amountCents };
  appendToLedger(refund);
  return refund;
}
