import { sameJson } from '../json.ts';
import { invalid, ok, type Result, refused } from '../refusal.ts';
import type { AgentEvent, CapabilityContent, CapabilityFacts, Stamp } from './events.ts';
import { type Agent, type Capability, inOrder, isActive } from './state.ts';

export const MAX_CAPABILITIES = 256;

export type CapabilityDraft = Omit<CapabilityFacts, 'workflowVersion'> & {
  workflowId?: string;
  content: CapabilityContent;
};

export type CapabilityCommand =
  | { type: 'CreateCapability'; id: string; draft: CapabilityDraft }
  | { type: 'ReviseCapability'; draft: CapabilityDraft }
  | { type: 'DeactivateCapability'; code: string };

/** Those to which work can be sent, by code. */
export const offersOf = ({ capabilities }: Agent): Capability[] =>
  inOrder(capabilities).filter(({ status, kind }) => status === 'active' && (kind === 'workflow' || kind === 'remote'));

export function capabilityOf({ agentCode, capabilities }: Agent, code: string): Result<Capability> {
  const capability = capabilities.get(code);
  return capability ? ok(capability) : refused('CAPABILITY_NOT_FOUND', `Agent ${agentCode} has no capability ${code}.`);
}

function workflowVersionOf({ workflows }: Agent, draft: CapabilityDraft): Result<number | undefined> {
  const { kind, status, workflowId, content } = draft;
  if (kind !== 'workflow') {
    return workflowId === undefined
      ? ok(undefined)
      : invalid({ field: 'workflow_id', reason: 'goes only with the capability_type workflow' });
  }
  const workflow = workflows.find(({ version }) => String(version) === content.version);
  if (!workflow) return invalid({ field: 'version', reason: "must be the number of one of this agent's workflows" });
  if ((workflowId ?? workflow.id) !== workflow.id) {
    return invalid({ field: 'workflow_id', reason: `must be the id of this agent's version ${workflow.version}` });
  }
  const { version } = workflow;
  return status === 'active' && !isActive(workflow)
    ? refused('WORKFLOW_INVALID_STATE', `Version ${version} is inactive. Activate it first.`)
    : ok(version);
}

function saved(agent: Agent, id: string, draft: CapabilityDraft, stamp: Stamp): Result<AgentEvent[]> {
  const { code, kind, status, content } = draft;
  const workflowVersion = workflowVersionOf(agent, draft);
  if (!workflowVersion.ok) return workflowVersion;
  const capability = { code, kind, status, workflowVersion: workflowVersion.value };
  const known = agent.capabilities.get(code);
  const isSame = known?.kind === kind && known.status === status && sameJson(known.content, content);
  return ok(isSame ? [] : [{ type: 'CapabilitySaved', ...stamp, id, capability, content }]);
}

export function decideCapability(agent: Agent, command: CapabilityCommand, stamp: Stamp): Result<AgentEvent[]> {
  const code = 'draft' in command ? command.draft.code : command.code;
  const found = capabilityOf(agent, code);
  if (command.type === 'CreateCapability') {
    if (found.ok) {
      const taken = refused('CAPABILITY_ALREADY_EXISTS', `The capability ${code} exists. Update it instead.`);
      return found.value.id === command.id ? ok([]) : taken;
    }
    return agent.capabilities.size < MAX_CAPABILITIES
      ? saved(agent, command.id, command.draft, stamp)
      : invalid({ field: 'capability_code', reason: `is past an agent's ${MAX_CAPABILITIES} capabilities` });
  }
  if (!found.ok) return found;
  if (command.type === 'ReviseCapability') return saved(agent, found.value.id, command.draft, stamp);
  return ok(found.value.status === 'active' ? [{ type: 'CapabilityDeactivated', ...stamp, code }] : []);
}
