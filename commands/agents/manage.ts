import { codeTaken, type Intent, type Sender } from '../../aggregates/agent/decide.ts';
import type { Profile } from '../../aggregates/agent/events.ts';
import type { Agent } from '../../aggregates/agent/state.ts';
import { workflowOf } from '../../aggregates/agent/workflows.ts';
import type { JsonObject } from '../../aggregates/json.ts';
import { ok, type Result, refused } from '../../aggregates/refusal.ts';
import { workflowChecksum } from '../../aggregates/workflow/checksum.ts';
import type { Context } from '../context.ts';
import { findStoredAgent, noLongerFits } from './find.ts';

async function send({ agents }: Context, sender: Sender, intent: Intent): Promise<Result<Agent>> {
  const sent = await agents.send(sender.agentCode, { ...sender, ...intent });
  return sent.ok ? ok(sent.value.state) : sent;
}

/** The caller's right is settled before `intend` does any work. */
async function change(
  context: Context,
  sender: Sender,
  intend: (agent: Agent) => Result<Intent>,
): Promise<Result<Agent>> {
  const { agentCode, by } = sender;
  const ofApp = context.catalog.find(agentCode);
  if (ofApp && !ofApp.builtIn) {
    return refused('AGENT_INVALID_STATE', `Agent ${agentCode} is written in the app's code. Change it there.`);
  }
  const agent = await findStoredAgent(context, by, agentCode);
  const intent = agent.ok ? intend(agent.value) : agent;
  return intent.ok ? send(context, sender, intent.value) : intent;
}

export const createAgent = async (context: Context, sender: Sender, profile: Profile): Promise<Result<Agent>> =>
  context.catalog.find(sender.agentCode)
    ? codeTaken(sender.agentCode)
    : send(context, sender, { type: 'CreateAgent', id: context.ids.uuid(), ...profile });

export const describeAgent = (context: Context, sender: Sender, profile: Profile): Promise<Result<Agent>> =>
  change(context, sender, () => ok({ type: 'DescribeAgent', ...profile }));

export const activateAgent = (context: Context, sender: Sender): Promise<Result<Agent>> =>
  change(context, sender, () => ok({ type: 'ActivateAgent' }));

export const deactivateAgent = (context: Context, sender: Sender): Promise<Result<Agent>> =>
  change(context, sender, () => ok({ type: 'DeactivateAgent' }));

type Draft = { version: number; source: JsonObject };

const save = (
  context: Context,
  sender: Sender,
  draft: Draft,
  as: { type: 'CreateWorkflow'; id: string } | { type: 'ReviseWorkflow' },
): Promise<Result<Agent>> =>
  change(context, sender, () => {
    const compiled = context.catalog.compile(sender.agentCode, draft.source);
    return compiled.ok ? ok({ ...as, ...draft, checksum: workflowChecksum(draft.source) }) : compiled;
  });

export const createWorkflow = (context: Context, sender: Sender, draft: Draft): Promise<Result<Agent>> =>
  save(context, sender, draft, { type: 'CreateWorkflow', id: context.ids.uuid() });

export const reviseWorkflow = (context: Context, sender: Sender, draft: Draft): Promise<Result<Agent>> =>
  save(context, sender, draft, { type: 'ReviseWorkflow' });

/** `checksum` is of the definition that the caller has read, if they say. */
export const activateWorkflow = (
  context: Context,
  sender: Sender,
  version: number,
  checksum?: string,
): Promise<Result<Agent>> =>
  change(context, sender, (agent) => {
    const workflow = workflowOf(agent, version);
    if (!workflow.ok) return workflow;
    const compiled = context.catalog.compile(sender.agentCode, workflow.value.source);
    if (!compiled.ok) return noLongerFits(version, compiled.refusal);
    return ok({ type: 'ActivateWorkflow', version, checksum: checksum ?? workflow.value.checksum });
  });

export const deactivateWorkflow = (context: Context, sender: Sender, version: number): Promise<Result<Agent>> =>
  change(context, sender, () => ok({ type: 'DeactivateWorkflow', version }));
