import { z } from 'zod';
import { keyedId, keyOf } from '../keyed-ids.ts';
import { type Principal, RESERVED_ID_PREFIX } from '../principal.ts';

/** The names that Kafka allows, so that any of its topics can be one. "." and ".." would not survive a URL. */
export const Topic = z
  .string()
  .regex(/^(?!\.\.?$)[\w.-]{1,249}$/, 'must be 1 to 249 letters, digits, ".", "_" or "-", such as "tickets.created"');

export type Schedule = { cron: string; timezone: string } | { everyMs: number };

/** What starts a flow by itself, and the scopes that such a run holds. */
export type Trigger = { agentCode: string; scopes: string[] } & ({ topic: string } | { schedule: Schedule });

/** What a run keeps of the event that started it. */
export type Publication = { topic: string; eventId: string; publishedBy: string };

/** No token can name it, so its runs are nobody's own. */
export const principalOf = ({ agentCode, scopes }: Trigger, tenant?: string): Principal => ({
  id: `${RESERVED_ID_PREFIX}trigger:${agentCode}`,
  ...(tenant !== undefined && { tenant }),
  roles: [],
  scopes,
  attributes: {},
});

/** The publisher is no part of it: a redelivery may come with another credential. */
export const eventRunId = (agentCode: string, { topic, eventId }: Publication, tenant?: string): string =>
  keyedId('event-', keyOf(agentCode, tenant ?? null, topic, eventId));

/** The schedule is no part of it: where an old one and a new one name the same moment, there is one run. */
export const tickRunId = (agentCode: string, tickMs: number): string => keyedId('tick-', keyOf(agentCode, tickMs));

export const tickInput = (tickMs: number): { scheduled_at: string } => ({
  scheduled_at: new Date(tickMs).toISOString(),
});
