import { storedAgent } from '../commands/agents/find.ts';
import type { Accounts } from '../commands/users/accounts.ts';
import { outsideOf } from '../gateways/registry/outside.ts';
import type { Trust } from '../gateways/trust.ts';
import { promoteBootstrapAdmin, startSettling } from './accounts/upkeep.ts';
import type { App } from './authoring/agent.ts';
import type { AppCatalog } from './authoring/catalog.ts';
import { strangersOf } from './authoring/delegates.ts';
import { idleQuotas, unaskedApprovers } from './authoring/doubts.ts';
import { startHealthChecks } from './registry/health-checks.ts';
import { startRetention } from './retention.ts';
import { performs } from './roles.ts';
import type { Settings } from './settings.ts';
import type { Storage } from './storage.ts';

type Kept = Pick<Storage, 'context' | 'tables' | 'logger'>;

/** Of what is allowed in an app, and probably not meant. */
export async function warnOfDoubts({ context, logger }: Kept, app: App, catalog: AppCatalog): Promise<void> {
  for (const { name, warning } of strangersOf(app, catalog.agents.values())) {
    if ((await storedAgent(context, name)).status === 'new') logger.warn({ agentCode: name }, warning);
  }
  for (const warning of [...unaskedApprovers(catalog.agents.values()), ...idleQuotas(catalog)])
    logger.warn({}, warning);
}

/** What a server does beside runs, for as long as it is up. */
export async function startUpkeep(
  { context, tables, logger }: Kept,
  { role, rbac, retentionMs, healthCheckMs }: Settings,
  accounts: Accounts,
  trust: Trust,
): Promise<{ stop(): Promise<void> }[]> {
  if (rbac.bootstrapAdmin) await promoteBootstrapAdmin(accounts, logger, rbac.bootstrapAdmin);
  const tasks = [startSettling(accounts, context.timers, logger)];
  if (!performs(role)) return tasks;
  if (retentionMs !== undefined) tasks.push(startRetention({ context, tables, logger }, retentionMs));
  if (healthCheckMs > 0) tasks.push(startHealthChecks(context, outsideOf(trust), logger, healthCheckMs));
  return tasks;
}
