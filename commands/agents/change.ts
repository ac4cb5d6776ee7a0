import { offersOf } from '../../aggregates/agent/capabilities.ts';
import { decide, type Intent, type Sender } from '../../aggregates/agent/decide.ts';
import { listingsOf } from '../../aggregates/agent/listing.ts';
import { notPublishable } from '../../aggregates/agent/publish-gate.ts';
import { type Agent, evolve } from '../../aggregates/agent/state.ts';
import { ok, type Result, refused } from '../../aggregates/refusal.ts';
import type { Context } from '../context.ts';
import { findStoredAgent, isOfApp } from './find.ts';

/** The part of the publish gate that lies outside the log: what an agent that is to be active finds missing. */
export type Lacks = (after: Agent) => string[];

export const unfitWorkflows = ({ catalog }: Context, agent: Agent): string[] =>
  offersOf(agent).flatMap(({ code, workflowVersion = 0 }) => {
    const workflow = agent.workflows.get(workflowVersion);
    const compiled = workflow && catalog.compile(agent.agentCode, workflow.source);
    if (compiled?.ok !== false) return [];
    return [`the workflow of ${code} no longer fits the app (${compiled.refusal.message})`];
  });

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
  const problems = after.status === 'active' && trial.value.length > 0 ? (lacks?.(after) ?? []) : [];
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
  intend: (agent: Agent) => Result<Intent>,
  lacks?: Lacks,
): Promise<Result<Agent>> {
  const agent = await findChangeable(context, sender);
  if (!agent.ok) return agent;
  const intent = intend(agent.value);
  return intent.ok ? send(context, agent.value, { ...sender, ...intent.value }, lacks) : intent;
}
