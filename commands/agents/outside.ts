import { activeEndpoints } from '../../aggregates/agent/endpoints.ts';
import type { CapabilityContent, EndpointFacts, Profile } from '../../aggregates/agent/events.ts';
import type { Agent } from '../../aggregates/agent/state.ts';
import type { Result } from '../../aggregates/refusal.ts';

export type CardSkill = Profile & Partial<Omit<CapabilityContent, 'config'>> & { id: string };

/** What the registry reads from a peer's card. `signs` means that it takes signed requests. */
export type Card = Profile & { agentCode?: string; version: string; signs: boolean; skills: CardSkill[] };

export type Place = Pick<EndpointFacts, 'address' | 'vetted'>;

/** What the registry asks of the world beyond the log. */
export interface Outside {
  /** Gives the address as it is kept, if it may be called. */
  checkAddress(place: Place, field: string): Result<string>;
  hasCredential(endpoint: Pick<EndpointFacts, 'authType' | 'credentialRef'>): Result<unknown>;
  /** Whatever the peer or the network does is a refusal. It rejects only when the signal aborts. */
  readCard(place: Place, signal?: AbortSignal): Promise<Result<Card>>;
}

export function missingCredentials(outside: Outside, agent: Agent): string[] {
  const refusal = activeEndpoints(agent)
    .map((endpoint) => outside.hasCredential(endpoint))
    .find((found) => !found.ok)?.refusal;
  return refusal ? [`its credential_ref cannot be used (${refusal.message})`] : [];
}
