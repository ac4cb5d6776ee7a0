import { SignJWT } from 'jose';
import { principalOf } from './claims.ts';
import { SECRET_ALGORITHM } from './verify-token.ts';

export type Signer = { secret: string; issuer?: string; audience?: string };

export type Grant = {
  id: string;
  roles: readonly string[];
  scopes: readonly string[];
  tenant?: string;
  lifetimeSeconds?: number;
};

const DAY_SECONDS = 24 * 60 * 60;

/** Throws for a grant that no server would accept, such as one for a reserved id. */
export async function signToken(
  { secret, issuer, audience }: Signer,
  { id, roles, scopes, tenant, lifetimeSeconds = DAY_SECONDS }: Grant,
): Promise<string> {
  const claims = { sub: id, roles, scope: scopes, tenant };
  const accepted = principalOf(claims);
  if (!accepted.ok) throw new Error(accepted.refusal.message);
  const now = Math.floor(Date.now() / 1000);
  return new SignJWT({ ...claims, iss: issuer, aud: audience, iat: now, exp: now + lifetimeSeconds })
    .setProtectedHeader({ alg: SECRET_ALGORITHM, typ: 'JWT' })
    .sign(Buffer.from(secret));
}
