import type { Request } from '../../aggregates/delegation/events.ts';
import { chosenTaskId } from '../../aggregates/delegation/outbound-ids.ts';
import { callbackToken } from '../identity/hmac.ts';
import type { Keys } from '../identity/keys.ts';
import { classifyAddress } from '../outbound/address.ts';
import { hostOf } from '../outbound/url.ts';
import type { ClientDependencies } from './dependencies.ts';
import { LOCAL_BASE } from './loopback.ts';

/** No peer knows the key, so none can make the token of another delegation, or one that needs no signature. */
export function tokenOf(keys: Keys, request: Request, signs: boolean): string | undefined {
  const secret = keys.localSecret(request.sourceAgent);
  const subject = signs ? request.delegationId : `${request.delegationId}\0unsigned`;
  return secret.ok ? callbackToken(secret.value, chosenTaskId(request), subject) : undefined;
}

function isLoopback(url: string): boolean {
  const host = hostOf(new URL(url));
  return host === 'localhost' || classifyAddress(host) === 'loopback';
}

function baseFor({ callbackBaseUrl }: ClientDependencies, { route: { endpoint } }: Request): string | undefined {
  if (!endpoint) return LOCAL_BASE;
  return callbackBaseUrl && (!isLoopback(callbackBaseUrl) || isLoopback(endpoint.address))
    ? callbackBaseUrl
    : undefined;
}

/**
 * Where the peer is to call back, if it can reach this server. The path has the task id that refold would choose,
 * which to a peer that chooses its own is only a name.
 */
export function callbackTarget(
  dependencies: ClientDependencies,
  request: Request,
  signs: boolean,
): { id: string; url: string; token: string } | undefined {
  const { sourceAgent, delegationId } = request;
  const base = baseFor(dependencies, request);
  const token = base && tokenOf(dependencies.keys, request, signs);
  const path = `/a2a/agents/${sourceAgent}/callbacks/tasks/${chosenTaskId(request)}?delegation_id=${delegationId}`;
  return token ? { id: delegationId, url: base + path, token } : undefined;
}
