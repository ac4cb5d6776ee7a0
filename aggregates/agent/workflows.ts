import { type JsonObject, sameJson } from '../json.ts';
import type { Principal } from '../principal.ts';
import { invalid, ok, type Refused, type Result, refused } from '../refusal.ts';
import { offersOf } from './capabilities.ts';
import type { AgentEvent, Stamp } from './events.ts';
import { type Agent, isActive, type Workflow } from './state.ts';

/** An agent's stream is folded whole, with every version's definition. */
const MAX_VERSIONS = 1000;

type Written = { source: JsonObject; checksum: string };

export type WorkflowCommand = { version: number } & (
  | (Written & { type: 'CreateWorkflow'; id: string })
  | (Written & { type: 'ReviseWorkflow' })
  /** `checksum` is of the definition that was checked, which may have been revised since. */
  | { type: 'ActivateWorkflow'; checksum: string }
  | { type: 'DeactivateWorkflow' }
);

const wrongState = (message: string): Refused => refused('WORKFLOW_INVALID_STATE', message);

export function workflowOf({ agentCode, workflows }: Agent, version: number): Result<Workflow> {
  const workflow = workflows.get(version);
  return workflow ? ok(workflow) : refused('WORKFLOW_NOT_FOUND', `Agent ${agentCode} has no version ${version}.`);
}

export function decideWorkflow(
  agent: Agent,
  command: WorkflowCommand & { by: Principal },
  stamp: Stamp,
): Result<AgentEvent[]> {
  const { version } = command;
  const facts = { ...stamp, version };
  const found = workflowOf(agent, version);
  if (command.type === 'CreateWorkflow') {
    const { id, checksum, source } = command;
    if (found.ok) {
      const taken = refused('WORKFLOW_ALREADY_EXISTS', `Version ${version} exists. Choose another number.`);
      return found.value.id === id ? ok([]) : taken;
    }
    return agent.workflows.size < MAX_VERSIONS
      ? ok([{ type: 'WorkflowCreated', ...facts, id, checksum, content: { source } }])
      : invalid({ field: 'version', reason: `is past an agent's ${MAX_VERSIONS} versions: update an inactive one` });
  }
  if (!found.ok) return found;
  const workflow = found.value;
  switch (command.type) {
    case 'ReviseWorkflow': {
      const { checksum, source } = command;
      if (isActive(workflow)) {
        return wrongState(`Version ${version} is active, and cannot be changed. Save a new one, or deactivate it.`);
      }
      if (sameJson(source, workflow.source)) return ok([]);
      return ok([{ type: 'WorkflowRevised', ...facts, checksum, content: { source } }]);
    }
    case 'ActivateWorkflow': {
      if (command.checksum !== workflow.checksum) {
        return wrongState(`Version ${version} now has the checksum ${workflow.checksum}. Read it again first.`);
      }
      const { attributes: _private, ...sponsor } = command.by;
      return ok(isActive(workflow) ? [] : [{ type: 'WorkflowActivated', ...facts, sponsor }]);
    }
    case 'DeactivateWorkflow': {
      const user = offersOf(agent).find(({ workflowVersion }) => workflowVersion === version);
      if (user)
        return wrongState(`The capability ${user.code} runs version ${version}. Update or deactivate it first.`);
      return ok(isActive(workflow) ? [{ type: 'WorkflowDeactivated', ...facts }] : []);
    }
  }
}
