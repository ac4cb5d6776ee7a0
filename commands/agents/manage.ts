import type { CapabilityDraft } from '../../aggregates/agent/capabilities.ts';
import { codeTaken, type Sender } from '../../aggregates/agent/decide.ts';
import type { Profile } from '../../aggregates/agent/events.ts';
import { type Agent, initial } from '../../aggregates/agent/state.ts';
import { workflowOf } from '../../aggregates/agent/workflows.ts';
import { Code } from '../../aggregates/identifiers.ts';
import type { JsonObject } from '../../aggregates/json.ts';
import { ok, type Result } from '../../aggregates/refusal.ts';
import { workflowChecksum } from '../../aggregates/workflow/checksum.ts';
import type { Context } from '../context.ts';
import { compileStored, noteUse } from '../mcp-servers/workflows.ts';
import { change, type Lacks, send, unfitWorkflows } from './change.ts';
import { isOfApp, noLongerFits } from './find.ts';
import { missingCredentials, type Outside } from './outside.ts';

/** Routes match whatever the case. */
export const NewAgentCode = Code.refine(
  (code) => code.toLowerCase() !== 'published',
  'is the name of a route: choose another',
);

export const createAgent = async (context: Context, sender: Sender, profile: Profile): Promise<Result<Agent>> =>
  isOfApp(context, sender.agentCode)
    ? codeTaken(sender.agentCode)
    : send(context, initial, { ...sender, type: 'CreateAgent', id: context.ids.uuid(), ...profile });

export const describeAgent = (context: Context, sender: Sender, profile: Profile): Promise<Result<Agent>> =>
  change(context, sender, () => ok({ type: 'DescribeAgent', ...profile }));

export const activateAgent = (context: Context, outside: Outside, sender: Sender): Promise<Result<Agent>> =>
  change(
    context,
    sender,
    () => ok({ type: 'ActivateAgent' }),
    async (after) => [...(await unfitWorkflows(context, after)), ...missingCredentials(outside, after)],
  );

export const deactivateAgent = (context: Context, sender: Sender): Promise<Result<Agent>> =>
  change(context, sender, () => ok({ type: 'DeactivateAgent' }));

type Draft = { version: number; source: JsonObject };

const save = (
  context: Context,
  sender: Sender,
  draft: Draft,
  as: { type: 'CreateWorkflow'; id: string } | { type: 'ReviseWorkflow' },
): Promise<Result<Agent>> =>
  change(context, sender, async (agent) => {
    const compiled = await compileStored(context, agent, draft.source);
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
  change(context, sender, async (agent) => {
    const workflow = workflowOf(agent, version);
    if (!workflow.ok) return workflow;
    const compiled = await compileStored(context, agent, workflow.value.source);
    if (!compiled.ok) return noLongerFits(version, compiled.refusal);
    await noteUse(context, compiled.value, sender.traceId);
    return ok({ type: 'ActivateWorkflow', version, checksum: checksum ?? workflow.value.checksum });
  });

export const deactivateWorkflow = (context: Context, sender: Sender, version: number): Promise<Result<Agent>> =>
  change(context, sender, () => ok({ type: 'DeactivateWorkflow', version }));

/** Only the capability that is being saved, so that another's trouble does not stand in the way of mending this one. */
const fitOf =
  (context: Context, { code }: CapabilityDraft): Lacks =>
  (after) =>
    unfitWorkflows(context, { ...after, capabilities: after.capabilities.filter((each) => each.code === code) });

export const createCapability = (context: Context, sender: Sender, draft: CapabilityDraft): Promise<Result<Agent>> =>
  change(context, sender, () => ok({ type: 'CreateCapability', id: context.ids.uuid(), draft }), fitOf(context, draft));

export const reviseCapability = (context: Context, sender: Sender, draft: CapabilityDraft): Promise<Result<Agent>> =>
  change(context, sender, () => ok({ type: 'ReviseCapability', draft }), fitOf(context, draft));

export const deactivateCapability = (context: Context, sender: Sender, code: string): Promise<Result<Agent>> =>
  change(context, sender, () => ok({ type: 'DeactivateCapability', code }));
