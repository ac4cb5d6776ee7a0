import { Set as PersistentSet } from 'immutable';
import { ok, type Result } from '../refusal.ts';
import { unknownEvent } from '../stored-event.ts';
import { offersOf } from './capabilities.ts';
import type { Agent } from './state.ts';

// Commands read no table, so short streams list the agents that are worth loading for a question. An agent is listed
// before the change that calls for it, and never taken off: only its own stream says how it stands.

export const WITH_ENDPOINTS = 'endpoints';

export const offering = (capability: string): string => `capability:${capability}`;

/** The listings that must hold the agent. Its status has no part in it, or an activation could race a new capability. */
export const listingsOf = (agent: Agent): string[] => [
  ...offersOf(agent).map(({ code }) => offering(code)),
  ...(agent.endpoints.isEmpty() ? [] : [WITH_ENDPOINTS]),
];

export type Listing = PersistentSet<string>;
export type ListingEvent = { type: 'AgentListed'; at: string; agentCode: string };
export type ListingCommand = { agentCode: string; traceId: string };

export const initial: Listing = PersistentSet();

export const evolve = (listing: Listing, event: ListingEvent): Listing =>
  event.type === 'AgentListed' ? listing.add(event.agentCode) : unknownEvent(event as never);

export const decide = (listing: Listing, { agentCode }: ListingCommand, at: string): Result<ListingEvent[]> =>
  ok(listing.has(agentCode) ? [] : [{ type: 'AgentListed', at, agentCode }]);
