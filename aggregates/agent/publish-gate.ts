import { type Refused, refused } from '../refusal.ts';
import { offersOf } from './capabilities.ts';
import { activeEndpoints } from './endpoints.ts';
import type { Agent } from './state.ts';

/** What keeps an agent from being active. It is asked on activation, and after each change to an active agent. */
export function publishProblems(agent: Agent): string[] {
  const offers = offersOf(agent);
  const endpoints = activeEndpoints(agent);
  const problems: string[] = [];
  if (offers.length === 0) problems.push('an active agent needs an active capability of the type workflow or remote');
  else if (endpoints.length === 0 && offers.every(({ kind }) => kind === 'remote')) {
    problems.push('an outside agent needs an endpoint that has passed its health check');
  }
  // The credential is also how the agent proves who it is, and it has one identity.
  if (new Set(endpoints.map(({ credentialRef }) => credentialRef)).size > 1) {
    problems.push('its active endpoints must share one credential_ref');
  }
  return problems;
}

export function notPublishable({ agentCode, status }: Agent, problems: readonly string[]): Refused {
  const remedy = status === 'active' ? 'See to that, or deactivate the agent first.' : 'See to that first.';
  return refused('AGENT_PUBLISH_VALIDATION_FAILED', `Agent ${agentCode}: ${problems.join('; ')}. ${remedy}`);
}
