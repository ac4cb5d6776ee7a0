import { APP_PRINCIPAL } from '../../aggregates/principal.ts';
import { newTraceId } from '../../aggregates/trace-context.ts';
import type { Timers } from '../../commands/ports.ts';
import type { Accounts } from '../../commands/users/accounts.ts';
import { userNamed } from '../../commands/users/find.ts';
import { changeUser } from '../../commands/users/manage.ts';
import { settleOpenChanges } from '../../commands/users/settle.ts';
import type { Logger } from '../../projections/ports.ts';
import { repeatedly } from '../worker/waiting.ts';

const SETTLE_EVERY_MS = 10_000;

/** Only now, and never when the name is registered later: anyone might be the one who registers it. */
export async function promoteBootstrapAdmin(accounts: Accounts, logger: Logger, username: string): Promise<void> {
  const user = await userNamed(accounts, username);
  if (!user) {
    const advice = 'Add that user with "refold user add USERNAME --role admin", or unset the variable.';
    const risk = 'Whoever has the name at the next start becomes an admin.';
    return logger.warn({ username }, `RBAC_BOOTSTRAP_ADMIN_USERNAME names no user. ${advice} ${risk}`);
  }
  if (user.roles.includes('admin')) return;
  const sender = { caller: APP_PRINCIPAL, traceId: newTraceId(accounts.ids) };
  const promoted = await changeUser(accounts, sender, user.id, { roles: [...user.roles, 'admin'] });
  const subject = 'The user of RBAC_BOOTSTRAP_ADMIN_USERNAME';
  if (promoted.ok) logger.info({ userId: user.id }, `${subject} is now an admin.`);
  else logger.warn({ userId: user.id }, `${subject} was not promoted. ${promoted.refusal.message}`);
}

export function startSettling(accounts: Accounts, timers: Timers, logger: Logger): { stop(): Promise<void> } {
  const stopping = new AbortController();
  const settling = repeatedly(
    { timers, logger, signal: stopping.signal },
    'Settling changes to users',
    SETTLE_EVERY_MS,
    () => settleOpenChanges(accounts),
  );
  return {
    stop() {
      stopping.abort();
      return settling;
    },
  };
}
