import { Map as PersistentMap } from 'immutable';
import type { JsonObject } from '../json.ts';
import type { Owner } from '../principal.ts';
import { unknownEvent } from '../stored-event.ts';
import type {
  AgentEvent,
  Audience,
  CapabilityContent,
  CapabilityFacts,
  EndpointFacts,
  Profile,
  Sponsor,
} from './events.ts';

export type Workflow = Readonly<{
  id: string;
  version: number;
  /** The definition as it was sent. */
  source: JsonObject;
  checksum: string;
  /** A version is active for as long as it has one. */
  sponsor?: Sponsor;
  createdBy: string;
  createdAt: string;
  updatedAt: string;
}>;

type ActiveWorkflow = Workflow & { sponsor: Sponsor };

type Asset = { id: string; createdAt: string; updatedAt: string };

export type Capability = Readonly<Asset & CapabilityFacts & { content: CapabilityContent }>;

export type Endpoint = Readonly<
  Asset &
    EndpointFacts & {
      status: 'inactive' | 'active' | 'unhealthy';
      /** Rises when it is saved or deactivated. */
      revision: number;
      config?: JsonObject;
      lastHealthyAt?: string;
      lastError?: string;
    }
>;

/** An agent that was saved over REST. Its assets share its stream, so that one decision sees them all. */
export type Agent = Readonly<
  Profile & {
    status: 'new' | 'inactive' | 'active';
    id: string;
    agentCode: string;
    owner: Owner;
    audience: Audience;
    official: boolean;
    /** It is inactive only for want of a healthy endpoint. */
    suspended: boolean;
    capabilities: PersistentMap<string, Capability>;
    endpoints: PersistentMap<string, Endpoint>;
    workflows: PersistentMap<number, Workflow>;
    createdAt: string;
    updatedAt: string;
  }
>;

export const initial: Agent = {
  status: 'new',
  id: '',
  agentCode: '',
  name: '',
  description: '',
  owner: { id: '' },
  audience: 'tenant',
  official: false,
  suspended: false,
  capabilities: PersistentMap(),
  endpoints: PersistentMap(),
  workflows: PersistentMap(),
  createdAt: '',
  updatedAt: '',
};

/** By code, and the same in every locale. */
export const inOrder = <Each extends { code: string }>(assets: PersistentMap<string, Each>): Each[] =>
  [...assets.values()].sort((one, other) => (one.code < other.code ? -1 : 1));

export const isActive = (workflow?: Workflow): workflow is ActiveWorkflow => workflow?.sponsor !== undefined;

/** The active version of that number. 0 stands for the highest one. */
export function activeWorkflow({ workflows }: Agent, version = 0): ActiveWorkflow | undefined {
  const found = version === 0 ? workflows.filter(isActive).maxBy((each) => each.version) : workflows.get(version);
  return isActive(found) ? found : undefined;
}

export function evolve(agent: Agent, event: AgentEvent): Agent {
  const { at } = event;
  const withWorkflow = (version: number, fields: Partial<Workflow>): Agent => {
    const workflow = { ...agent.workflows.get(version), ...fields, version, updatedAt: at } as Workflow;
    return { ...agent, workflows: agent.workflows.set(version, workflow) };
  };
  const withCapability = (code: string, fields: Partial<Capability>): Agent => {
    const capability = { createdAt: at, ...agent.capabilities.get(code), ...fields, updatedAt: at } as Capability;
    return { ...agent, capabilities: agent.capabilities.set(code, capability) };
  };
  const withEndpoint = (code: string, fields: Partial<Endpoint>): Agent => {
    const known = agent.endpoints.get(code);
    const revision = (known?.revision ?? 0) + (fields.status === 'inactive' ? 1 : 0);
    const endpoint = { createdAt: at, ...known, lastError: undefined, ...fields, revision, updatedAt: at } as Endpoint;
    return { ...agent, endpoints: agent.endpoints.set(code, endpoint) };
  };
  switch (event.type) {
    case 'AgentCreated': {
      const { id, agentCode, owner, audience, official, content } = event;
      const times = { createdAt: at, updatedAt: at };
      return { ...agent, status: 'inactive', id, agentCode, owner, audience, official, ...content, ...times };
    }
    case 'AgentDescribed':
      return { ...agent, ...event.content, updatedAt: at };
    case 'AgentActivated':
      return { ...agent, status: 'active', suspended: false, updatedAt: at };
    case 'AgentDeactivated':
    case 'AgentSuspended':
      return { ...agent, status: 'inactive', suspended: event.type === 'AgentSuspended', updatedAt: at };
    case 'WorkflowCreated': {
      const { id, version, checksum, content, by } = event;
      return withWorkflow(version, { id, checksum, ...content, createdBy: by, createdAt: at });
    }
    case 'WorkflowRevised':
      return withWorkflow(event.version, { checksum: event.checksum, ...event.content });
    case 'WorkflowActivated':
      return withWorkflow(event.version, { sponsor: event.sponsor });
    case 'WorkflowDeactivated':
      return withWorkflow(event.version, { sponsor: undefined });
    case 'CapabilitySaved': {
      const { id, capability, content } = event;
      return withCapability(capability.code, { id, workflowVersion: undefined, ...capability, content });
    }
    case 'CapabilityDeactivated':
      return withCapability(event.code, { status: 'inactive' });
    case 'EndpointSaved': {
      const { id, endpoint, content } = event;
      const cleared = { credentialRef: undefined, lastHealthyAt: undefined };
      return withEndpoint(endpoint.code, { id, ...cleared, ...endpoint, config: content.config, status: 'inactive' });
    }
    case 'EndpointDeactivated':
      return withEndpoint(event.code, { status: 'inactive' });
    case 'EndpointFoundHealthy':
      return withEndpoint(event.code, { status: 'active', lastHealthyAt: at });
    case 'EndpointFoundUnhealthy':
      return withEndpoint(event.code, { status: 'unhealthy', lastError: event.content.error });
    default:
      return unknownEvent(event);
  }
}
