import type { JsonObject } from '../json.ts';
import type { Owner, Principal } from '../principal.ts';

export type Profile = { name: string; description: string };

/** Who may run an agent: its owner's tenant, or every tenant. */
export type Audience = 'tenant' | 'everyone';

/** Whoever activated a version, with what they held then. */
export type Sponsor = Omit<Principal, 'attributes'>;

export const CAPABILITY_TYPES = ['workflow', 'remote', 'tool', 'custom'] as const;

export type CapabilityFacts = {
  code: string;
  kind: (typeof CAPABILITY_TYPES)[number];
  status: 'active' | 'inactive';
  /** Of the kind `workflow`: what it runs. */
  workflowVersion?: number;
};

export type CapabilityContent = Profile & {
  version: string;
  inputSchema?: JsonObject;
  outputSchema?: JsonObject;
  config?: JsonObject;
};

export const AUTH_TYPES = ['goai_hmac_sha256', 'bearer', 'none'] as const;

export type AuthType = (typeof AUTH_TYPES)[number];

export type EndpointFacts = {
  code: string;
  address: string;
  authType: AuthType;
  credentialRef?: string;
  /** The peer is believed when it says for whom it acts. */
  trusted: boolean;
  /** An admin gave the address, so it may be a private one. */
  vetted: boolean;
  /** What its card calls the agent, if not what the registry does. */
  cardCode?: string;
};

/** `by` is the id of whoever did it. */
export type Stamp = { at: string; by: string };

type OfVersion = Stamp & { version: number };
type Written = { checksum: string; content: { source: JsonObject } };
type OfAsset = Stamp & { code: string };

export type AgentEvent =
  | (Stamp & {
      type: 'AgentCreated';
      id: string;
      agentCode: string;
      owner: Owner;
      audience: Audience;
      /** Its owner was an admin. */
      official: boolean;
      content: Profile;
    })
  | (Stamp & { type: 'AgentDescribed'; content: Profile })
  | (Stamp & { type: 'AgentActivated' })
  | (Stamp & { type: 'AgentDeactivated' })
  /** It is inactive until an endpoint is healthy again. */
  | (Stamp & { type: 'AgentSuspended' })
  | (OfVersion & Written & { type: 'WorkflowCreated'; id: string })
  | (OfVersion & Written & { type: 'WorkflowRevised' })
  | (OfVersion & { type: 'WorkflowActivated'; sponsor: Sponsor })
  | (OfVersion & { type: 'WorkflowDeactivated' })
  | (Stamp & { type: 'CapabilitySaved'; id: string; capability: CapabilityFacts; content: CapabilityContent })
  | (OfAsset & { type: 'CapabilityDeactivated' })
  | (Stamp & { type: 'EndpointSaved'; id: string; endpoint: EndpointFacts; content: { config?: JsonObject } })
  | (OfAsset & { type: 'EndpointDeactivated' })
  | (OfAsset & { type: 'EndpointFoundHealthy' })
  | (OfAsset & { type: 'EndpointFoundUnhealthy'; content: { error: string } });
