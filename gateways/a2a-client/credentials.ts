import type { Request } from '../../aggregates/delegation/events.ts';
import { ok, type Result } from '../../aggregates/refusal.ts';
import type { Keys } from '../identity/keys.ts';
import type { Trust } from '../trust.ts';

export const isLocal = ({ route }: Request): boolean => route.endpoint === undefined;

/** Whether requests to the peer, and its callbacks, carry a signature. An endpoint may leave that to its card. */
export const isSigning = ({ route: { endpoint } }: Request, cardOffersIt: boolean): boolean =>
  !endpoint || endpoint.authType === 'goai_hmac_sha256' || (endpoint.authType === 'by_card' && cardOffersIt);

/** What an agent signs with in this delegation. The two sides of an endpoint share its credential. */
export const signingSecret = (keys: Keys, { route }: Request, agentCode: string): Result<string> =>
  route.endpoint ? keys.signingCredential(route.endpoint.credentialRef ?? '') : keys.localSecret(agentCode);

/** Gives the headers that prove who makes a request. */
export type Prove = (call: { method: string; url: string; body?: string }) => Record<string, string>;

/** Gives nothing for a peer that is called without credentials. */
export function proofFor({ keys, signatures }: Trust, request: Request, signs: boolean): Result<Prove | undefined> {
  const { sourceAgent: agentCode, route } = request;
  if (signs) {
    const secret = signingSecret(keys, request, agentCode);
    return secret.ok ? ok<Prove>((call) => signatures.sign({ agentCode, secret: secret.value }, call)) : secret;
  }
  if (route.endpoint?.credentialRef === undefined || route.endpoint.authType === 'none') return ok(undefined);
  const token = keys.credential(route.endpoint.credentialRef);
  return token.ok ? ok(() => ({ authorization: `Bearer ${token.value}` })) : token;
}
