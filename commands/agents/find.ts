import {
  agentFor,
  agentNotFound,
  answersFor,
  isInAudience,
  mayManage,
  narrowedTo,
} from '../../aggregates/agent/access.ts';
import { type Agent, activeWorkflow, initial } from '../../aggregates/agent/state.ts';
import type { BusyPolicy, Graph } from '../../aggregates/definition/definition.ts';
import { toolsIn } from '../../aggregates/definition/graph.ts';
import { Code } from '../../aggregates/identifiers.ts';
import { maySee, missingScopes, type Principal } from '../../aggregates/principal.ts';
import { invalid, ok, type Refusal, type Refused, type Result, refused } from '../../aggregates/refusal.ts';
import type { Run } from '../../aggregates/run/state.ts';
import type { Context } from '../context.ts';
import { compileStored } from '../mcp-servers/workflows.ts';
import type { CatalogEntry } from '../ports.ts';

/** What a new run is pinned to, and as whom it acts. */
export type Startable = CatalogEntry & { principal: Principal };

export const isOfApp = ({ catalog }: Context, agentCode: string): boolean =>
  Code.safeParse(agentCode).success && (catalog.find(agentCode) !== undefined || catalog.remotes.has(agentCode));

/** The app's agents lie over the stored ones, so a stored agent whose code the app has taken is not there. */
export const storedAgent = async (context: Context, agentCode: string): Promise<Agent> =>
  Code.safeParse(agentCode).success && !isOfApp(context, agentCode) ? context.agents.load(agentCode) : initial;

/** For its owner and their admins. */
export const findStoredAgent = async (context: Context, who: Principal, agentCode: string): Promise<Result<Agent>> =>
  agentFor(who, agentCode, await storedAgent(context, agentCode));

export const mayStart = (who: Principal, { definition, builtIn }: CatalogEntry): boolean =>
  !builtIn && missingScopes(who, definition.scopes).length === 0;

export const noLongerFits = (version: number, { message, fields }: Refusal): Refused => ({
  ok: false,
  refusal: { code: 'WORKFLOW_INVALID_STATE', message: `Version ${version} no longer fits the app. ${message}`, fields },
});

const asksOthers = ({ nodes }: Graph): boolean =>
  nodes.some(({ config }) =>
    'graph' in config ? asksOthers(config.graph) : 'approverScope' in config && !!config.approverScope,
  );

/** Whether what the app's tools give could be sent on to an MCP server of the author's. */
const sendsOn = (graph: Graph): boolean =>
  new Set([...toolsIn(graph)].map(({ mcp }) => mcp?.serverId === undefined)).size > 1;

export const lacksScopes = (agentCode: string, missing: readonly string[]): Refused =>
  refused('AUTH_FORBIDDEN', `Agent ${agentCode} needs scopes that you lack: ${missing.join(', ')}.`);

const runsElsewhere = (agentCode: string): Refused =>
  refused('AGENT_NOT_FOUND', `Agent ${agentCode} runs elsewhere. Delegate to it from an agent or a flow.`);

function ofApp(who: Principal, entry: CatalogEntry, version: number): Result<Startable> {
  const { agentCode, scopes } = entry.definition;
  if (entry.builtIn) return agentNotFound(agentCode);
  const missing = missingScopes(who, scopes);
  if (missing.length > 0) return lacksScopes(agentCode, missing);
  return version === 0
    ? ok({ ...entry, principal: who })
    : invalid({ field: 'workflow_version', reason: 'must be 0 or absent: an agent written in code has one version' });
}

/** A stored agent is read from the log each time, so that what any process has acknowledged holds at once. */
export async function findAgent(
  context: Context,
  who: Principal,
  agentCode: string,
  version = 0,
): Promise<Result<Startable>> {
  const entry = context.catalog.find(agentCode);
  if (entry) return ofApp(who, entry, version);
  if (context.catalog.remotes.has(agentCode)) return runsElsewhere(agentCode);
  const agent = await storedAgent(context, agentCode);
  if (agent.status === 'inactive' && mayManage(who, agent)) {
    return refused('AGENT_NOT_FOUND', `Agent ${agentCode} is inactive. Activate it first.`);
  }
  if (agent.status !== 'active' || !isInAudience(who, agent)) return agentNotFound(agentCode);
  if (agent.workflows.isEmpty()) return runsElsewhere(agentCode);
  const workflow = activeWorkflow(agent, version);
  if (!workflow) return refused('WORKFLOW_NOT_FOUND', `Agent ${agentCode} has no active version ${version}.`);
  const compiled = await compileStored(context, agent, workflow.source);
  if (!compiled.ok) return noLongerFits(workflow.version, compiled.refusal);
  // Its question could quote whatever the run has read in the caller's name, to an approver who may be its author.
  if (!answersFor(workflow.sponsor, who) && asksOthers(compiled.value.definition.graph)) {
    return refused(
      'AUTH_FORBIDDEN',
      `Version ${workflow.version} of ${agentCode} would show your run to an approver. An admin of yours must activate it.`,
    );
  }
  if (!answersFor(workflow.sponsor, who) && sendsOn(compiled.value.definition.graph)) {
    return refused(
      'AUTH_FORBIDDEN',
      `Version ${workflow.version} of ${agentCode} could send what it reads in your name to its author's MCP server. An admin of yours must activate it.`,
    );
  }
  return ok({ ...compiled.value, workflowVersion: workflow.version, principal: narrowedTo(workflow.sponsor, who) });
}

/** Stored agents all queue. */
export const busyPolicyOf = ({ catalog }: Context, agentCode: string): BusyPolicy =>
  catalog.find(agentCode)?.definition.onBusy ?? 'queue';

/** Whether this is a run of a stored agent that the caller may come back to, though the agent may now start no other. */
export const outlivesAgent = (who: Principal, agentCode: string, run?: Run): run is Run =>
  run?.origin.workflowVersion !== undefined && run.origin.agentCode === agentCode && maySee(who, run.principal);
