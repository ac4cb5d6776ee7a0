import { signToken } from '../../../gateways/identity/sign-token.ts';
import { readSettings } from '../../settings.ts';
import { EXIT, type ExitCode, Mistake } from '../exit.ts';
import { print, printJson } from '../terminal.ts';

type Options = { role?: string[]; tenant?: string; scope?: string[]; expiresIn?: number; json?: boolean };

export default async function token(user: string, options: Options): Promise<ExitCode> {
  const { role: roles = [], scope: scopes = [], tenant, expiresIn: lifetimeSeconds, json } = options;
  const { secret, issuer, audience } = readSettings(process.env).jwt;
  if (!secret) throw new Mistake("Set JWT_SECRET to the server's secret, here or in .env.");
  if (scopes.some((scope) => /\s/.test(scope))) throw new Mistake('A scope has no spaces. Give --scope once for each.');
  const grant = { id: user, roles, scopes, tenant, lifetimeSeconds };
  const signed = await signToken({ secret, issuer, audience }, grant).catch((error: Error) => {
    throw new Mistake(error.message);
  });
  if (json) printJson({ token: signed });
  else print(signed);
  return EXIT.ok;
}
