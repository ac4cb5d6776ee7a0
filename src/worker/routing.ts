import type { AgentCall } from '../../aggregates/definition/definition.ts';
import type { Route } from '../../aggregates/delegation/events.ts';
import { chainOf } from '../../aggregates/run/delegating/start.ts';
import type { Failure } from '../../aggregates/run/events.ts';
import type { Run } from '../../aggregates/run/state.ts';
import type { Context } from '../../commands/context.ts';

type Whom = Pick<AgentCall, 'target' | 'capability'>;

const noRoute = (message: string): Failure => ({ code: 'no_route', message });

function chainProblem(run: Run, target: string, maxDepth: number): Failure | undefined {
  const chain = chainOf(run);
  const path = [...chain, target].join(' → ');
  if (chain.includes(target)) return noRoute(`The delegation would go in a circle: ${path}.`);
  return chain.length > maxDepth
    ? noRoute(`The work would be handed on more than ${maxDepth} times (LIMIT_DELEGATION_DEPTH): ${path}.`)
    : undefined;
}

/** Whom a step delegates to, or why it cannot. */
export async function routeStep(context: Context, run: Run, { target, capability }: Whom): Promise<Route | Failure> {
  const agentCode = target ?? capability ?? '';
  const entry = context.catalog.find(agentCode);
  if (!entry || entry.builtIn) return noRoute(`There is no agent ${agentCode}.`);
  const route = { agentCode, capability, selectionReason: `registry:agent_code=${agentCode}` };
  return chainProblem(run, agentCode, context.limits.delegationDepth) ?? route;
}
