import { offersOf } from '../../aggregates/agent/capabilities.ts';
import { decide, type Intent, type Sender } from '../../aggregates/agent/decide.ts';
import { listingsOf } from '../../aggregates/agent/listing.ts';
import { notPublishable } from '../../aggregates/agent/publish-gate.ts';
import { type Agent, evolve } from '../../aggregates/agent/state.ts';
import { ok, type Result, refused } from '../../aggregates/refusal.ts';
import type { Context } from '../context.ts';
import { compileStored, unhealthyServers } from '../mcp-servers/workflows.ts';
import { findStoredAgent, isOfApp } from './find.ts';

/** The part of the publish gate that lies outside the log: what an agent that is to be active finds missing. */
export type Lacks = (after: Agent) => string[] | Promise<string[]>;

export async function unfitWorkflows(context: Context, agent: Agent): Promise<string[]> {
  const problems = offersOf(agent).map(async ({ code, workflowVersion = 0 }) => {
    const workflow = agent.workflows.get(workflowVersion);
    if (!workflow) return [];
    const compiled = await compileStored(context, agent, workflow.source);
    if (compiled.ok) return unhealthyServers(context, compiled.value);
    return [`the workflow of ${code} no longer fits the app (${compiled.refusal.message})`];
  });
  return [...new Set((await Promise.all(problems)).flat())];
}

/** Tries the intent on `agent` first, so that a command which is refused lists nothing. */
export async function send(
  context: Context,
  agent: Agent,
  command: Sender & Intent,
  lacks?: Lacks,
): Promise<Result<Agent>> {
  const trial = decide(agent, command, context.clock.now());
  if (!trial.ok) return trial;
  const after = trial.value.reduce(evolve, agent);
  const problems = after.status === 'active' && trial.value.length > 0 ? ((await lacks?.(after)) ?? []) : [];
  if (problems.length > 0) return notPublishable({ ...after, status: agent.status }, problems);
  const { agentCode, traceId } = command;
  const listed = listingsOf(agent);
  const unlisted = listingsOf(after).filter((id) => !listed.includes(id));
  await Promise.all(unlisted.map((id) => context.listings.send(id, { agentCode, traceId })));
  const sent = await context.agents.send(agentCode, command);
  return sent.ok ? ok(sent.value.state) : sent;
}

export const findChangeable = async (context: Context, { agentCode, by }: Sender): Promise<Result<Agent>> =>
  isOfApp(context, agentCode)
    ? refused('AGENT_INVALID_STATE', `Agent ${agentCode} is written in the app's code. Change it there.`)
    : findStoredAgent(context, by, agentCode);

/** The caller's right is settled before `intend` does any work. */
export async function change(
  context: Context,
  sender: Sender,
  intend: (agent: Agent) => Result<Intent> | Promise<Result<Intent>>,
  lacks?: Lacks,
): Promise<Result<Agent>> {
  const agent = await findChangeable(context, sender);
  if (!agent.ok) return agent;
  const intent = await intend(agent.value);
  return intent.ok ? send(context, agent.value, { ...sender, ...intent.value }, lacks) : intent;
}
