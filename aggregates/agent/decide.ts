import { isAdmin, ownerOf, type Principal } from '../principal.ts';
import { ok, type Refused, type Result, refused } from '../refusal.ts';
import { administersAll, agentNotFound, mayManage } from './access.ts';
import { type CapabilityCommand, type CapabilityDraft, decideCapability } from './capabilities.ts';
import { decideEndpoint, type EndpointCommand, type EndpointDraft } from './endpoints.ts';
import type { AgentEvent, Profile, Stamp } from './events.ts';
import { notPublishable, publishProblems } from './publish-gate.ts';
import { type Agent, evolve } from './state.ts';
import { decideWorkflow, type WorkflowCommand } from './workflows.ts';

/** All that a card says, with the endpoint at which it was just read. */
type OutsideAgent = { id: string; profile: Profile; capabilities: CapabilityDraft[]; endpoint: EndpointDraft };

/** An `id` is random, which tells a command that is sent again from another with the same words. */
export type Intent =
  | (Profile & { type: 'CreateAgent'; id: string })
  | (OutsideAgent & { type: 'AddOutsideAgent' })
  | (Profile & { type: 'DescribeAgent' })
  | { type: 'ActivateAgent' }
  | { type: 'DeactivateAgent' }
  | WorkflowCommand
  | CapabilityCommand
  | EndpointCommand;

export type Sender = { agentCode: string; by: Principal; traceId: string };

export type AgentCommand = Intent & Sender;

export const codeTaken = (agentCode: string): Refused =>
  refused('AGENT_ALREADY_EXISTS', `The agent_code ${agentCode} is taken. Choose another.`);

function addOutside(agent: Agent, command: OutsideAgent & Sender, stamp: Stamp): Result<AgentEvent[]> {
  const { id, profile, capabilities, endpoint, agentCode, by, traceId } = command;
  if (agent.id === id) return ok([]);
  const intents: Intent[] = [
    { type: 'CreateAgent', id, ...profile },
    ...capabilities.map((draft): Intent => ({ type: 'CreateCapability', id, draft })),
    { type: 'CreateEndpoint', id, draft: endpoint },
    { type: 'RecordHealth', code: endpoint.code, revision: 1 },
    { type: 'ActivateAgent' },
  ];
  const events: AgentEvent[] = [];
  let state = agent;
  for (const intent of intents) {
    const decision = eventsOf(state, { ...intent, agentCode, by, traceId }, stamp);
    if (!decision.ok) return decision;
    events.push(...decision.value);
    state = decision.value.reduce(evolve, state);
  }
  return ok(events);
}

/** An agent goes out with its last healthy endpoint, and comes back with the first. */
function following(agent: Agent, health: AgentEvent[], stamp: Stamp): AgentEvent[] {
  const passes = publishProblems(health.reduce(evolve, agent)).length === 0;
  if (agent.suspended && passes) return [{ type: 'AgentActivated', ...stamp }];
  const hasFailed = health.some(({ type }) => type === 'EndpointFoundUnhealthy');
  return agent.status === 'active' && hasFailed && !passes ? [{ type: 'AgentSuspended', ...stamp }] : [];
}

function eventsOf(agent: Agent, command: AgentCommand, stamp: Stamp): Result<AgentEvent[]> {
  const { agentCode, by } = command;
  if (command.type === 'AddOutsideAgent') return addOutside(agent, command, stamp);
  if (command.type === 'CreateAgent') {
    const { id, name, description } = command;
    if (agent.status !== 'new') return agent.id === id ? ok([]) : codeTaken(agentCode);
    const audience = administersAll(by) ? 'everyone' : 'tenant';
    const standing = { owner: ownerOf(by), audience, official: isAdmin(by) } as const;
    return ok([{ type: 'AgentCreated', ...stamp, id, agentCode, ...standing, content: { name, description } }]);
  }
  if (!mayManage(by, agent)) return agentNotFound(agentCode);
  switch (command.type) {
    case 'DescribeAgent': {
      const { name, description } = command;
      const isSame = name === agent.name && description === agent.description;
      return ok(isSame ? [] : [{ type: 'AgentDescribed', ...stamp, content: { name, description } }]);
    }
    case 'ActivateAgent':
      return ok(agent.status === 'active' ? [] : [{ type: 'AgentActivated', ...stamp }]);
    case 'DeactivateAgent':
      return ok(agent.status === 'active' || agent.suspended ? [{ type: 'AgentDeactivated', ...stamp }] : []);
    case 'CreateCapability':
    case 'ReviseCapability':
    case 'DeactivateCapability':
      return decideCapability(agent, command, stamp);
    case 'CreateEndpoint':
    case 'ReviseEndpoint':
    case 'DeactivateEndpoint':
      return decideEndpoint(agent, command, stamp);
    case 'RecordHealth': {
      const health = decideEndpoint(agent, command, stamp);
      return health.ok ? ok([...health.value, ...following(agent, health.value, stamp)]) : health;
    }
    default:
      return decideWorkflow(agent, command, stamp);
  }
}

/** Whatever would leave an active agent short of the publish gate is refused. */
export function decide(agent: Agent, command: AgentCommand, at: string): Result<AgentEvent[]> {
  const decision = eventsOf(agent, command, { at, by: command.by.id });
  if (!decision.ok) return decision;
  const after = decision.value.reduce(evolve, agent);
  const problems = after.status === 'active' ? publishProblems(after) : [];
  return problems.length === 0 ? decision : notPublishable(agent, problems);
}
