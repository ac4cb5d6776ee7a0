import type { Sender } from '../../aggregates/agent/decide.ts';
import { endpointOf } from '../../aggregates/agent/endpoints.ts';
import type { Agent, Endpoint } from '../../aggregates/agent/state.ts';
import { ok, type Result, refused } from '../../aggregates/refusal.ts';
import type { Context } from '../context.ts';
import { change, findChangeable } from './change.ts';
import { missingCredentials, type Outside } from './outside.ts';

/** What is wrong with the endpoint's card, if anything. */
export async function faultOf(
  outside: Outside,
  { agentCode }: Agent,
  endpoint: Endpoint,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const card = await outside.readCard(endpoint, signal);
  if (!card.ok) return card.refusal.message;
  const { agentCode: found = agentCode } = card.value;
  return found === agentCode || found === endpoint.cardCode ? undefined : `The card is that of the agent ${found}.`;
}

export const recordHealth = (
  context: Context,
  outside: Outside,
  sender: Sender,
  { code, revision }: Endpoint,
  error?: string,
): Promise<Result<Agent>> =>
  change(
    context,
    sender,
    () => ok({ type: 'RecordHealth', code, revision, error }),
    (after) => (error === undefined ? missingCredentials(outside, after) : []),
  );

/** A failure is recorded too, and then given as the refusal. */
export async function checkEndpoint(
  context: Context,
  outside: Outside,
  sender: Sender,
  code: string,
): Promise<Result<Agent>> {
  const agent = await findChangeable(context, sender);
  if (!agent.ok) return agent;
  const endpoint = endpointOf(agent.value, code);
  if (!endpoint.ok) return endpoint;
  const error = await faultOf(outside, agent.value, endpoint.value);
  const recorded = await recordHealth(context, outside, sender, endpoint.value, error);
  return recorded.ok && error !== undefined ? refused('ENDPOINT_HEALTH_CHECK_FAILED', error) : recorded;
}
