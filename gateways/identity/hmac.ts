import { createHmac, hash, timingSafeEqual } from 'node:crypto';

export const HMAC_SCHEME = 'GoAI-HMAC-SHA256';
export const CALLBACK_TOKEN_HEADER = 'A2A-Notification-Token';

/** An agent, with the secret that it signs with. */
export type Signatory = { agentCode: string; secret: string };

/** `path` is escaped as on the wire, and includes the query. */
export type Signable = { method: string; path: string; body?: string | Uint8Array };

type Stamp = { timestamp: string; nonce: string };

export const sha256 = (bytes: string | Uint8Array): string => hash('sha256', bytes);

const hmac = (secret: string, text: string): string => createHmac('sha256', secret).update(text).digest('hex');

/** Takes the same time wherever the two differ. */
export const isSameSecret = (one: string, other: string): boolean =>
  timingSafeEqual(Buffer.from(sha256(one)), Buffer.from(sha256(other)));

export function signedHeaders({ agentCode, secret }: Signatory, request: Signable, { timestamp, nonce }: Stamp) {
  const bodyHash = sha256(request.body ?? '');
  const text = [request.method.toUpperCase(), request.path, timestamp, nonce, agentCode, bodyHash].join('\n');
  return {
    'x-goai-agent-code': agentCode,
    'x-goai-timestamp': timestamp,
    'x-goai-nonce': nonce,
    'x-goai-content-sha256': bodyHash,
    authorization: `${HMAC_SCHEME} ${hmac(secret, text)}`,
  };
}

/** What the caller of a task expects back with its callback. Without a secret it is GoAI's with authentication off. */
export function callbackToken(secret: string | undefined, taskId: string, delegationId: string): string {
  const text = `callback\0${taskId}\0${delegationId}`;
  return secret === undefined ? sha256(text) : hmac(secret, text);
}
