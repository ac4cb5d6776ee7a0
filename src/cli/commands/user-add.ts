import { z } from 'zod';
import { PrincipalId } from '../../../aggregates/identifiers.ts';
import { APP_PRINCIPAL } from '../../../aggregates/principal.ts';
import { describeProblems, problemsOf } from '../../../aggregates/refusal.ts';
import { newTraceId } from '../../../aggregates/trace-context.ts';
import { Email, Password, Roles, Scopes, Username } from '../../../aggregates/user/fields.ts';
import { createAccounts } from '../../../commands/users/accounts.ts';
import { addUser } from '../../../commands/users/manage.ts';
import { createHasher } from '../../accounts/hasher.ts';
import { readPassword } from '../../accounts/password-prompt.ts';
import { Listeners } from '../../adapters/listeners.ts';
import { randomIds, systemClock, systemTimers } from '../../adapters/system.ts';
import { shownUrl } from '../../database-urls.ts';
import { readSettings } from '../../settings.ts';
import { accepted, EXIT, type ExitCode, Mistake } from '../exit.ts';
import { print, printJson } from '../terminal.ts';
import { withLog } from '../with-log.ts';

type Options = {
  tenant?: string;
  email?: string;
  password?: string;
  role?: string[];
  scope?: string[];
  json?: boolean;
};

const Details = z.object({
  username: Username,
  tenant: PrincipalId.optional(),
  email: Email.optional(),
  role: Roles,
  scope: Scopes,
});

function valid<Value>(schema: z.ZodType<Value>, given: unknown, ...under: string[]): Value {
  const { data, error } = schema.safeParse(given);
  if (error) throw new Mistake(`${describeProblems(problemsOf(error, ...under))}.`);
  return data;
}

/** It opens only the log. Whichever process keeps the tables adds the row. */
export default async function userAdd(username: string, options: Options): Promise<ExitCode> {
  const { tenant, email, role: roles = [], scope: scopes = [], json } = options;
  const { eventStoreUrl } = readSettings(process.env);
  valid(Details, { username, tenant, email, role: roles, scope: scopes });
  const password = valid(Password, options.password ?? (await readPassword()), 'password');
  return withLog(eventStoreUrl, async (store) => {
    const ports = { store, signals: new Listeners<number>(), clock: systemClock, timers: systemTimers, ids: randomIds };
    const sender = { caller: APP_PRINCIPAL, traceId: newTraceId(randomIds) };
    const fields = { username, tenant, email, password, roles, scopes };
    const user = accepted(await addUser(createAccounts(ports, createHasher()), sender, fields));
    if (json) printJson({ id: user.id, username, email: user.email, roles: user.roles, scopes: user.scopes });
    else print(`Added ${username} to ${shownUrl(eventStoreUrl)}, with the id ${user.id}.`);
    return EXIT.ok;
  });
}
