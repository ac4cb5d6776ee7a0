import express, { type Request, type RequestHandler, type Response } from 'express';
import { chosenTaskId } from '../../aggregates/delegation/outbound-ids.ts';
import type { Delegation } from '../../aggregates/delegation/state.ts';
import { parseJson } from '../../aggregates/json.ts';
import { bytesNestDeeperThan } from '../../aggregates/json-text.ts';
import type { Refusal } from '../../aggregates/refusal.ts';
import type { Dependencies } from '../http/dependencies.ts';
import { STATUS_OF } from '../http/envelope.ts';
import { CALLBACK_TOKEN_HEADER, isSameSecret } from '../identity/hmac.ts';
import { isUnchecked } from '../identity/signatures.ts';
import { restoreBytes } from '../identity/signed-body.ts';
import { tokenOf } from './callback-target.ts';
import { isLocal, isSigning, signingSecret } from './credentials.ts';

export const CALLBACK_ROUTE = '/a2a/agents/:agent_code/callbacks/tasks/:task_id';

const DELEGATION_ID = /^dlg_\w{1,128}$/;

type Reply = [status: number, error?: string, retryAfterSeconds?: number];

const replyOf = ({ code, message, retryAfterSeconds }: Refusal): Reply => [STATUS_OF[code], message, retryAfterSeconds];

const METERED = { scope: 'a2a', route: 'callback' } as const;

const ACCEPTED: Reply = [202];
const FORBIDDEN: Reply = [403, 'The agent or the token is not that of this task.'];

/** The SDKs send the token under the header's older name. */
function hasToken({ keys }: Dependencies, req: Request, { request }: Delegation, signs: boolean): boolean {
  const sent = req.get(CALLBACK_TOKEN_HEADER) ?? req.get(`X-${CALLBACK_TOKEN_HEADER}`) ?? '';
  const token = tokenOf(keys, request, signs);
  return req.params.agent_code === request.sourceAgent && token !== undefined && isSameSecret(sent, token);
}

async function whyNotSigned(
  { keys, signatures, context }: Dependencies,
  req: Request,
  { request }: Delegation,
): Promise<Reply | undefined> {
  const body = restoreBytes(req, context.limits.jsonDepth);
  const signed = { method: req.method, path: req.originalUrl, headers: req.headers, body };
  const signer = await signatures.verify(signed, (agentCode) => {
    const secret = signingSecret(keys, request, agentCode);
    return secret.ok ? secret.value : undefined;
  });
  if (isUnchecked(signer)) return replyOf(signer.refusal);
  if (!signer.ok || !body) return [401, 'A2A authentication failed'];
  // An outside agent is known by its secret, and may call itself otherwise than the registry does.
  return isLocal(request) && signer.value !== request.route.agentCode ? FORBIDDEN : undefined;
}

/** Takes a peer's push about a task that one of this server's runs has delegated. */
export function takeCallbacks(dependencies: Dependencies): RequestHandler {
  const { context, hideSecrets, governor } = dependencies;
  const { limits, delegations } = context;
  const parse = express.raw({ type: () => true, limit: limits.bodyBytes, inflate: false });
  const readBody = (req: Request, res: Response): Promise<{ status?: number } | undefined> =>
    new Promise((resolve) => parse(req, res, resolve));

  async function take(req: Request, res: Response): Promise<Reply> {
    const id = String(req.query.delegation_id);
    const delegation = DELEGATION_ID.test(id) ? await delegations.load(id) : undefined;
    if (!delegation || delegation.status === 'new' || req.params.task_id !== chosenTaskId(delegation.request)) {
      const tooMany = await governor?.limitRate(req, METERED);
      return tooMany ? replyOf(tooMany) : [404, 'There is no such task.'];
    }
    // What the card offered when the task was sent shows in the token.
    const mustSign = isSigning(delegation.request, !hasToken(dependencies, req, delegation, false));
    const isKnown = hasToken(dependencies, req, delegation, mustSign);
    // One with the task's token is never held back: the SDKs push each chunk, and would not send the last one again.
    const tooMuch = isKnown
      ? undefined
      : ((await governor?.limitRate(req, METERED)) ?? governor?.bodies.hold(res, undefined));
    if (tooMuch) return replyOf(tooMuch);
    if (!mustSign && !isKnown) return FORBIDDEN;
    const unreadable = await readBody(req, res);
    if (unreadable?.status === 413)
      return [413, `The body is larger than ${limits.bodyBytes} bytes (LIMIT_BODY_BYTES).`];
    if (unreadable) return [400, 'The body cannot be read.'];
    const unsigned = mustSign ? await whyNotSigned(dependencies, req, delegation) : undefined;
    if (unsigned || !isKnown) return unsigned ?? FORBIDDEN;

    // A result may nest to the limit within its wrapping, so only what is far beyond that is refused unread.
    if (Buffer.isBuffer(req.body) && bytesNestDeeperThan(req.body, 4 * limits.jsonDepth))
      return [400, `The body is nested deeper than ${limits.jsonDepth} levels (LIMIT_JSON_DEPTH).`];
    const { readNotification } = await import('./notification.ts');
    const body: unknown = Buffer.isBuffer(req.body) ? parseJson(new TextDecoder().decode(req.body)) : req.body;
    const task = readNotification({ limits, hideSecrets }, delegation, body);
    if (task === 'invalid') return [400, 'The body must be a task, a status update or an artifact update of A2A.'];
    const taken = task && (await delegations.send(id, { type: 'TakeCallback', task }));
    return taken?.ok === false ? replyOf(taken.refusal) : ACCEPTED;
  }

  return async (req, res) => {
    const [status, error, retryAfterSeconds] = await take(req, res);
    if (retryAfterSeconds !== undefined) res.set('Retry-After', String(retryAfterSeconds));
    res.status(status).json(error === undefined ? { accepted: true } : { error });
  };
}
