import { isAdmin, ownerOf, type Principal } from '../principal.ts';
import { ok, type Refused, type Result, refused } from '../refusal.ts';
import { agentNotFound, mayManage } from './access.ts';
import type { AgentEvent, Profile, Stamp } from './events.ts';
import { publishProblems } from './publish-gate.ts';
import { type Agent, evolve } from './state.ts';
import { decideWorkflow, type WorkflowCommand } from './workflows.ts';

/** An `id` is random, which tells a command that is sent again from another with the same words. */
export type Intent =
  | (Profile & { type: 'CreateAgent'; id: string })
  | (Profile & { type: 'DescribeAgent' })
  | { type: 'ActivateAgent' }
  | { type: 'DeactivateAgent' }
  | WorkflowCommand;

export type Sender = { agentCode: string; by: Principal; traceId: string };

export type AgentCommand = Intent & Sender;

export const codeTaken = (agentCode: string): Refused =>
  refused('AGENT_ALREADY_EXISTS', `The agent_code ${agentCode} is taken. Choose another.`);

function eventsOf(agent: Agent, command: AgentCommand, stamp: Stamp): Result<AgentEvent[]> {
  const { agentCode, by } = command;
  if (command.type === 'CreateAgent') {
    const { id, name, description } = command;
    if (agent.status !== 'new') return agent.id === id ? ok([]) : codeTaken(agentCode);
    const audience = isAdmin(by) && by.tenant === undefined ? 'everyone' : 'tenant';
    const content = { name, description };
    return ok([{ type: 'AgentCreated', ...stamp, id, agentCode, owner: ownerOf(by), audience, content }]);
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
      return ok(agent.status === 'active' ? [{ type: 'AgentDeactivated', ...stamp }] : []);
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
  if (problems.length === 0) return decision;
  const remedy = agent.status === 'active' ? 'See to that, or deactivate the agent first.' : 'See to that first.';
  return refused('AGENT_PUBLISH_VALIDATION_FAILED', `Agent ${agent.agentCode}: ${problems.join('; ')}. ${remedy}`);
}
