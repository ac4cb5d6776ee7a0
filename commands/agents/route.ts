import { isInAudience } from '../../aggregates/agent/access.ts';
import { offersOf } from '../../aggregates/agent/capabilities.ts';
import { activeEndpoints } from '../../aggregates/agent/endpoints.ts';
import { offering } from '../../aggregates/agent/listing.ts';
import type { Route, RouteEndpoint } from '../../aggregates/agent/route.ts';
import type { Agent } from '../../aggregates/agent/state.ts';
import { Code } from '../../aggregates/identifiers.ts';
import type { Json, JsonObject } from '../../aggregates/json.ts';
import { problemsAgainst } from '../../aggregates/json-schema.ts';
import { isOwner, missingScopes, type Principal } from '../../aggregates/principal.ts';
import { describeProblems, ok, quotedName, type Refused, type Result, refused } from '../../aggregates/refusal.ts';
import type { Context } from '../context.ts';
import type { RemoteEntry } from '../ports.ts';
import { findAgent, lacksScopes, storedAgent } from './find.ts';

/** It has a `target`, a `capability` or both. */
type RouteRequest = {
  /** As whom the calling run acts. */
  principal: Principal;
  sourceAgent: string;
  target?: string;
  capability?: string;
  /** If it is given, it must fit the input schema of a stored capability. */
  input?: Json;
};

type Found = { route: Route; inputSchema?: JsonObject };

const noRoute = (message: string): Refused => refused('AGENT_ROUTE_NOT_FOUND', message);

const routeTo = (agentCode: string, capability: string, endpoint?: RouteEndpoint): Route => ({
  agentCode,
  capability,
  selectionReason: `registry:agent_code=${agentCode};endpoint_code=${endpoint?.code ?? 'local'}`,
  ...(endpoint && { endpoint }),
});

function toRemote(remote: RemoteEntry, { principal, capability }: RouteRequest): Result<Found> {
  const { agentCode, scopes, capabilities, endpoint } = remote;
  const missing = missingScopes(principal, scopes);
  if (missing.length > 0) return lacksScopes(agentCode, missing);
  return ok({ route: routeTo(agentCode, capability ?? capabilities[0] ?? agentCode, endpoint) });
}

async function toStored(context: Context, agent: Agent, request: RouteRequest): Promise<Result<Found>> {
  const { agentCode } = agent;
  const offer = offersOf(agent).find(({ code }) => code === (request.capability ?? code));
  if (!offer) return noRoute(`Agent ${agentCode} has no active capability ${quotedName(request.capability ?? '')}.`);
  const { code, workflowVersion, content } = offer;
  const { inputSchema, outputSchema } = content;
  const promised = outputSchema && { outputSchema };
  if (offer.kind === 'workflow') {
    const startable = await findAgent(context, request.principal, agentCode, workflowVersion);
    if (!startable.ok) return startable;
    return ok({ route: { ...routeTo(agentCode, code), workflowVersion, ...promised }, inputSchema });
  }
  const [first] = agent.suspended ? [] : activeEndpoints(agent);
  if (!first) return refused('AGENT_ROUTE_UNAVAILABLE', `Agent ${agentCode} has no healthy endpoint just now.`);
  const { address, authType, credentialRef, trusted, vetted } = first;
  const endpoint = { code: first.code, address, authType, credentialRef, trusted, vetted };
  return ok({ route: { ...routeTo(agentCode, code, endpoint), ...promised }, inputSchema });
}

/** `admits` has the last word on a stored agent. */
async function toAgent(
  context: Context,
  agentCode: string,
  request: RouteRequest,
  admits: (agent: Agent) => boolean = () => true,
): Promise<Result<Found>> {
  const { catalog } = context;
  const remote = catalog.remotes.get(agentCode);
  if (remote) return toRemote(remote, request);
  const entry = catalog.find(agentCode);
  if (entry && !entry.builtIn) {
    // It does one thing, by whatever name it is asked for.
    const startable = await findAgent(context, request.principal, agentCode);
    return startable.ok ? ok({ route: routeTo(agentCode, agentCode) }) : startable;
  }
  const agent = await storedAgent(context, agentCode);
  const isOffered = (agent.status === 'active' || agent.suspended) && isInAudience(request.principal, agent);
  return isOffered && admits(agent)
    ? toStored(context, agent, request)
    : noRoute(`There is no active agent ${quotedName(agentCode)}. Check its name.`);
}

async function candidatesFor({ catalog, listings }: Context, capability: string): Promise<string[]> {
  if (!Code.safeParse(capability).success) return [];
  const listed = await listings.load(offering(capability));
  const remotes = [...catalog.remotes.values()].filter(({ capabilities }) => capabilities.includes(capability));
  return [
    ...(catalog.find(capability) ? [capability] : []),
    ...remotes.map(({ agentCode }) => agentCode),
    ...listed.filter((code) => !catalog.find(code) && !catalog.remotes.has(code)),
  ].sort();
}

async function byCapability(context: Context, capability: string, request: RouteRequest): Promise<Result<Found>> {
  const { principal, sourceAgent } = request;
  const source = await storedAgent(context, sourceAgent);
  // Otherwise any member could draw everyone's work to an agent of their own, by giving it an early code.
  const admits = ({ official, owner }: Agent): boolean =>
    official || isOwner(principal, owner) || isOwner(source.owner, owner);
  let nearest: Refused | undefined;
  for (const agentCode of await candidatesFor(context, capability)) {
    if (agentCode === sourceAgent) continue;
    const found = await toAgent(context, agentCode, request, admits);
    if (found.ok) return found;
    if (found.refusal.code !== 'AGENT_ROUTE_NOT_FOUND') nearest ??= found;
  }
  return nearest ?? noRoute(`No other active agent has the capability ${quotedName(capability)}.`);
}

async function find(context: Context, request: RouteRequest): Promise<Result<Found>> {
  const { sourceAgent, target, capability } = request;
  if (target === sourceAgent) return refused('AGENT_ROUTE_INVALID', `Agent ${target} cannot delegate to itself.`);
  if (target !== undefined) return toAgent(context, target, request);
  if (capability !== undefined) return byCapability(context, capability, request);
  return refused('AGENT_ROUTE_INVALID', 'Name a target agent, a capability or both.');
}

/**
 * The target, or else the first agent by code that has the capability and can take the work, at its first healthy
 * endpoint by code. It reads only the log, so every process gives the same answer.
 */
export async function routeFor(context: Context, request: RouteRequest): Promise<Result<Route>> {
  const found = await find(context, request);
  if (!found.ok) return found;
  const { route, inputSchema } = found.value;
  const problems = inputSchema && request.input !== undefined ? problemsAgainst(inputSchema, request.input) : [];
  if (problems.length === 0) return ok(route);
  const subject = `The input does not fit the capability ${route.capability} of ${route.agentCode}`;
  return refused('VALIDATION_FAILED', `${subject}: ${describeProblems(problems)}`);
}
