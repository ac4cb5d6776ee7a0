import { agentNotFound, isInAudience } from '../../aggregates/agent/access.ts';
import { activeWorkflow } from '../../aggregates/agent/state.ts';
import type { Principal } from '../../aggregates/principal.ts';
import { ok, type Result } from '../../aggregates/refusal.ts';
import { storedAgent } from '../agents/find.ts';
import type { Context } from '../context.ts';
import type { CatalogEntry } from '../ports.ts';

const ANYONE: Principal = { id: '', roles: [], scopes: [], attributes: {} };

/** An agent as its card describes it, to a reader who need not be allowed to start it. */
export async function findPublished(context: Context, agentCode: string, who = ANYONE): Promise<Result<CatalogEntry>> {
  const entry = context.catalog.find(agentCode);
  if (entry) return entry.builtIn ? agentNotFound(agentCode) : ok(entry);
  const agent = await storedAgent(context, agentCode);
  const workflow = agent.status === 'active' && isInAudience(who, agent) ? activeWorkflow(agent, 0) : undefined;
  const compiled = workflow && context.catalog.compile(agentCode, workflow.source);
  return compiled?.ok ? ok({ ...compiled.value, workflowVersion: workflow?.version }) : agentNotFound(agentCode);
}
