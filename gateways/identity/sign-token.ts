import { type JWTPayload, SignJWT } from 'jose';
import type { ActiveUser } from '../../aggregates/user/state.ts';
import { principalOf } from './claims.ts';
import { SECRET_ALGORITHM } from './verify-token.ts';

export type Signer = { secret: string; issuer?: string; audience?: string[] };

type Grant = {
  id: string;
  roles: readonly string[];
  scopes: readonly string[];
  tenant?: string;
  lifetimeSeconds?: number;
};

const DAY_SECONDS = 24 * 60 * 60;
/** Another server's clock may be behind this one's. */
const CLOCK_SKEW_SECONDS = 60;

const nowSeconds = (): number => Math.floor(Date.now() / 1000);

function sign({ secret, issuer, audience }: Signer, claims: JWTPayload, lifetimeSeconds: number): Promise<string> {
  const now = nowSeconds();
  return new SignJWT({ ...claims, iss: issuer, aud: audience, iat: now, exp: now + lifetimeSeconds })
    .setProtectedHeader({ alg: SECRET_ALGORITHM, typ: 'JWT' })
    .sign(Buffer.from(secret));
}

/** Throws for a grant that no server would accept, such as one for a reserved id. */
export async function signToken(
  signer: Signer,
  { id, roles, scopes, tenant, lifetimeSeconds = DAY_SECONDS }: Grant,
): Promise<string> {
  const claims = { sub: id, roles, scope: scopes, tenant };
  const accepted = principalOf(claims);
  if (!accepted.ok) throw new Error(accepted.refusal.message);
  return sign(signer, claims, lifetimeSeconds);
}

/** It carries no role or scope: those are read on each request, so that revoking one counts at once. */
export function signLoginToken(signer: Signer, { id, passwordId }: ActiveUser): Promise<string> {
  const claims = { sub: id, user_id: id, refold_password_id: passwordId, nbf: nowSeconds() - CLOCK_SKEW_SECONDS };
  return sign(signer, claims, DAY_SECONDS);
}
