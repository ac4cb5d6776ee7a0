import { Map as PersistentMap } from 'immutable';
import type { JsonObject } from '../json.ts';
import type { Owner } from '../principal.ts';
import { unknownEvent } from '../stored-event.ts';
import type { AgentEvent, Audience, Profile, Sponsor } from './events.ts';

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

export type ActiveWorkflow = Workflow & { sponsor: Sponsor };

/** An agent that was saved over REST. Its assets share its stream, so that one decision sees them all. */
export type Agent = Readonly<
  Profile & {
    status: 'new' | 'inactive' | 'active';
    id: string;
    agentCode: string;
    owner: Owner;
    audience: Audience;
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
  workflows: PersistentMap(),
  createdAt: '',
  updatedAt: '',
};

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
  switch (event.type) {
    case 'AgentCreated': {
      const { id, agentCode, owner, audience, content } = event;
      const times = { createdAt: at, updatedAt: at };
      return { ...agent, status: 'inactive', id, agentCode, owner, audience, ...content, ...times };
    }
    case 'AgentDescribed':
      return { ...agent, ...event.content, updatedAt: at };
    case 'AgentActivated':
      return { ...agent, status: 'active', updatedAt: at };
    case 'AgentDeactivated':
      return { ...agent, status: 'inactive', updatedAt: at };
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
    default:
      return unknownEvent(event);
  }
}
