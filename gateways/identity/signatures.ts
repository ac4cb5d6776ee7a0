import type { IncomingHttpHeaders } from 'node:http';
import { Code } from '../../aggregates/identifiers.ts';
import { ok, type Result, refused, refusedForNow } from '../../aggregates/refusal.ts';
import { type Clock, type Ids, StoreUnavailable } from '../../commands/ports.ts';
import { HMAC_SCHEME, isSameSecret, type Signable, type Signatory, sha256, signedHeaders } from './hmac.ts';

/** The nonces that were used lately, shared by every process on the store. */
export interface Nonces {
  /** Says whether this call was the first with that key, or throws StoreUnavailable if that cannot be known. */
  spendNonce(key: string, signedAtMs: number): Promise<boolean>;
  forgetNonces(signedBeforeMs: number): Promise<void>;
}

/** `body` is the raw bytes, and `path` is express's `originalUrl`. */
type SignedRequest = Signable & { headers: IncomingHttpHeaders };

/** The secret of an agent that may call, or nothing for any other. */
type SecretOf = (agentCode: string) => string | undefined | Promise<string | undefined>;

export type Signatures = {
  /** The headers for one attempt at a request. Each attempt needs its own. */
  sign(by: Signatory, request: { method: string; url: string | URL; body?: Signable['body'] }): Record<string, string>;
  /** Gives the code of the agent that signed. Every refusal is the same and spends no nonce, except for `isUnchecked`. */
  verify(request: SignedRequest, secretOf: SecretOf): Promise<Result<string>>;
};

const NONCE_LENGTH = 32;
const FORGET_EVERY_MS = 10_000;
const AUTHORIZATION = new RegExp(`^${HMAC_SCHEME} +(.*)$`, 'i');
const FAILED = refused('AUTH_INVALID_TOKEN', 'A2A authentication failed');

const UNCHECKED = refusedForNow(
  'SERVICE_UNAVAILABLE',
  'The signature cannot be checked for replay, and must be made anew.',
  1000,
);

/** Whether the signature is genuine, but may have been used before. */
export const isUnchecked = (verified: Result<string>): verified is typeof UNCHECKED => verified === UNCHECKED;

/** Whether the request asks to be judged by its signature, and not by a bearer token. */
export const isSigned = ({ authorization = '' }: IncomingHttpHeaders): boolean => AUTHORIZATION.test(authorization);

export function createSignatures(
  { clock, ids }: { clock: Clock; ids: Ids },
  nonces: Nonces,
  maxSkewMs: number,
): Signatures {
  const nowMs = (): number => Date.parse(clock.now());
  let forgottenAtMs = Number.NEGATIVE_INFINITY;

  async function spend(agentCode: string, nonce: string, signedAtMs: number): Promise<boolean> {
    if (clock.monotonicMs() - forgottenAtMs >= FORGET_EVERY_MS) {
      forgottenAtMs = clock.monotonicMs();
      // The second window is for a process whose clock is behind this one's.
      await nonces.forgetNonces(nowMs() - 2 * maxSkewMs);
    }
    return nonces.spendNonce(sha256(`${agentCode}\n${nonce}`), signedAtMs);
  }

  return {
    sign(by, { method, url, body }) {
      const { pathname, search } = new URL(url);
      const stamp = { timestamp: String(Math.floor(nowMs() / 1000)), nonce: ids.hex(NONCE_LENGTH) };
      return signedHeaders(by, { method, path: pathname + search, body }, stamp);
    },
    async verify(request, secretOf) {
      const header = (name: string): string => String(request.headers[name] ?? '');
      const agentCode = header('x-goai-agent-code');
      const stamp = { timestamp: header('x-goai-timestamp'), nonce: header('x-goai-nonce') };
      const signedAtMs = Number(stamp.timestamp) * 1000;
      const isInTime = /^\d+$/.test(stamp.timestamp) && Math.abs(nowMs() - signedAtMs) <= maxSkewMs;
      if (!isInTime || !/^[\w-]{16,128}$/.test(stamp.nonce) || !Code.safeParse(agentCode).success) return FAILED;
      const secret = await secretOf(agentCode);
      if (!secret) return FAILED;
      const expected = signedHeaders({ agentCode, secret }, request, stamp);
      const signature = AUTHORIZATION.exec(header('authorization'))?.[1]?.toLowerCase();
      const isGenuine =
        isSameSecret(`${HMAC_SCHEME} ${signature}`, expected.authorization) &&
        header('x-goai-content-sha256').toLowerCase() === expected['x-goai-content-sha256'];
      try {
        return isGenuine && (await spend(agentCode, stamp.nonce, signedAtMs)) ? ok(agentCode) : FAILED;
      } catch (error) {
        if (error instanceof StoreUnavailable) return UNCHECKED;
        throw error;
      }
    },
  };
}
