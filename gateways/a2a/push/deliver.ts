import { ok, type Result, refused } from '../../../aggregates/refusal.ts';
import type { Run } from '../../../aggregates/run/state.ts';
import type { PushStatus, Registration } from '../../../aggregates/webhook/events.ts';
import type { Context } from '../../../commands/context.ts';
import type { Loopback } from '../../a2a-client/loopback.ts';
import { CALLBACK_TOKEN_HEADER } from '../../identity/hmac.ts';
import { OutboundFailure } from '../../outbound/failure.ts';
import type { Trust } from '../../trust.ts';
import { outsideSigner } from '../signers.ts';
import { bodyOf } from './body.ts';
import { openTarget } from './sealing.ts';

/** `why` holds no secret. */
export type Delivery = { status: PushStatus; why?: string };

/** These say that the same request will never do. A 401, 403 or 404 often passes, as during a deploy. */
const FINAL_STATUSES = [400, 409, 410, 413, 415, 422];

const MAX_ANSWER_BYTES = 1024 * 1024;

type Means = Trust & { context: Context; loopback: Loopback };

/** GoAI knows each agent by a credential of its own. Otherwise the two sides share the caller's. */
async function secretFor(
  means: Means,
  run: Run,
  { channel, dialect }: Registration,
  peer: string,
): Promise<Result<string>> {
  if (channel === 'local') return means.keys.localSecret(run.origin.agentCode);
  const own = dialect === 'goai' ? await outsideSigner(means, run.origin.agentCode) : undefined;
  const signer = own ?? (await outsideSigner(means, peer));
  return signer ? ok(signer.secret) : refused('AGENT_NOT_FOUND', `Agent ${peer} has no secret to sign with.`);
}

/** One attempt. */
export async function deliverPush(
  means: Means,
  run: Run,
  webhook: Registration,
  limits: { signal: AbortSignal; timeoutMs: number },
): Promise<Delivery> {
  const { keys, signatures, outbound, loopback } = means;
  const target = openTarget(keys, run.id, webhook);
  if (!target.ok) return { status: 'failed', why: target.refusal.message };
  const { url } = target.value.address;
  const { token, authorization } = target.value.credentials;
  const { body, contentType } = await bodyOf(run, webhook.dialect);
  const headers = {
    'content-type': contentType,
    // The specification's name, and the SDKs'.
    ...(token && { [CALLBACK_TOKEN_HEADER]: token, 'X-A2A-Notification-Token': token }),
    ...(authorization && { authorization }),
  };
  if (webhook.peer !== undefined && !authorization) {
    const { agentCode } = run.origin;
    const secret = await secretFor(means, run, webhook, webhook.peer);
    if (!secret.ok) return { status: 'failed', why: secret.refusal.message };
    Object.assign(headers, signatures.sign({ agentCode, secret: secret.value }, { method: 'POST', url, body }));
  }
  try {
    const channel = webhook.channel === 'local' ? loopback : outbound[webhook.channel];
    // Each webhook backs off by itself, and a breaker would let one caller's hold up another's.
    const { status } = await channel.fetch(url, {
      ...limits,
      method: 'POST',
      headers,
      body,
      breaker: false,
      maxBytes: MAX_ANSWER_BYTES,
    });
    if (status < 300) return { status: 'delivered' };
    const isFinal = status < 400 || FINAL_STATUSES.includes(status);
    return { status: isFinal ? 'abandoned' : 'failed', why: `The webhook answered ${status}.` };
  } catch (error) {
    if (limits.signal.aborted) return { status: 'failed', why: 'The process is stopping.' };
    if (!(error instanceof OutboundFailure)) throw error;
    return {
      status: error.reason === 'timeout' || error.reason === 'unreachable' ? 'failed' : 'abandoned',
      why: error.message,
    };
  }
}
