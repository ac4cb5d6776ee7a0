import type { Caller } from 'refold';

declare module 'refold' {
  interface Attributes {
    name: string;
    /** What this customer may be refunded in all before a manager is asked. */
    allowanceCents: number;
  }
}

/** Stands in for your database. Each shop is a tenant, and both have an Ada, who are two people. */
const USERS: Caller[] = [
  { tenant: 'acme', id: 'ada', scopes: ['orders:write'], attributes: { name: 'Ada Acme', allowanceCents: 5000 } },
  { tenant: 'acme', id: 'max', scopes: ['refunds:approve'], attributes: { name: 'Max' } },
  { tenant: 'globex', id: 'ada', scopes: ['orders:write'], attributes: { name: 'Ada Globex', allowanceCents: 0 } },
  { tenant: 'globex', id: 'gil', scopes: ['refunds:approve'], attributes: { name: 'Gil' } },
];

export const findUser = (tenant: unknown, id: unknown): Caller | undefined =>
  USERS.find((user) => user.tenant === tenant && user.id === id);
