import type { JsonObject } from '../json.ts';
import type { AuthType, EndpointFacts } from './events.ts';

export type RouteEndpoint = Omit<EndpointFacts, 'authType' | 'cardCode'> & {
  /** `by_card` signs if the peer's card offers that, and otherwise sends the credential as a bearer token. */
  authType: AuthType | 'by_card';
};

/** Whom a step was routed to, and why. It is fixed when the step starts. */
export type Route = {
  agentCode: string;
  capability?: string;
  selectionReason: string;
  workflowVersion?: number;
  /** What the capability promises of its result. */
  outputSchema?: JsonObject;
  /** Absent for a local agent, whose address is never recorded. */
  endpoint?: RouteEndpoint;
};
