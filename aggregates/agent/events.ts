import type { JsonObject } from '../json.ts';
import type { Owner, Principal } from '../principal.ts';

export type Profile = { name: string; description: string };

/** Who may run an agent: its owner's tenant, or every tenant. */
export type Audience = 'tenant' | 'everyone';

/** Whoever activated a version, with what they held then. */
export type Sponsor = Omit<Principal, 'attributes'>;

/** `by` is the id of whoever did it. */
export type Stamp = { at: string; by: string };

type OfVersion = Stamp & { version: number };
type Written = { checksum: string; content: { source: JsonObject } };

export type AgentEvent =
  | (Stamp & {
      type: 'AgentCreated';
      id: string;
      agentCode: string;
      owner: Owner;
      audience: Audience;
      content: Profile;
    })
  | (Stamp & { type: 'AgentDescribed'; content: Profile })
  | (Stamp & { type: 'AgentActivated' })
  | (Stamp & { type: 'AgentDeactivated' })
  | (OfVersion & Written & { type: 'WorkflowCreated'; id: string })
  | (OfVersion & Written & { type: 'WorkflowRevised' })
  | (OfVersion & { type: 'WorkflowActivated'; sponsor: Sponsor })
  | (OfVersion & { type: 'WorkflowDeactivated' });
