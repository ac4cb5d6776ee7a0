import express, { type Request, type Response } from 'express';
import type { Owner } from '../../aggregates/principal.ts';
import { ok, type Result, refused } from '../../aggregates/refusal.ts';
import { peerCaller, type TaskCaller } from '../../commands/tasks/caller.ts';
import type { Dependencies } from '../http/dependencies.ts';
import { traceOf } from '../http/envelope.ts';
import { isSigned, isUnchecked } from '../identity/signatures.ts';
import { restoreBytes } from '../identity/signed-body.ts';
import { signersNamed } from './signers.ts';

type Step<Value> = (req: Request, res: Response) => Promise<Result<Value>>;

const UNSIGNED = refused('AUTH_INVALID_TOKEN', 'A2A authentication failed');

/** Leaves the bytes in `req.body`, since a signature covers them as they were sent. */
function bodyReader({
  context,
  governor,
}: Dependencies): (req: Request, res: Response, who?: Owner) => Promise<Result<void>> {
  const limit = context.limits.bodyBytes;
  const read = express.raw({ type: () => true, limit });
  const tooLarge = refused('PAYLOAD_TOO_LARGE', `The body is larger than ${limit} bytes (LIMIT_BODY_BYTES).`);
  const unreadable = refused('VALIDATION_FAILED', 'The body cannot be read. Check its length and its encoding.');
  return (req, res, who) =>
    new Promise((resolve) => {
      const refusal = governor?.bodies.hold(res, who);
      if (refusal) return resolve({ ok: false, refusal });
      read(req, res, (error?: { status?: number }) => {
        resolve(error ? (error.status === 413 ? tooLarge : unreadable) : ok(undefined));
      });
    });
}

/** Says who is calling. A body is read only for a valid token, or for an agent that could have signed it. */
export function createAdmission(dependencies: Dependencies): Step<TaskCaller> {
  const { authenticate, signatures, context, logger } = dependencies;
  const readBody = bodyReader(dependencies);

  const bearer: Step<TaskCaller> = async (req, res) => {
    const principal = await authenticate(req);
    if (!principal.ok) return principal;
    const read = await readBody(req, res, principal.value);
    return read.ok ? ok({ principal: principal.value }) : read;
  };

  const signed: Step<TaskCaller> = async (req, res) => {
    const signers = await signersNamed(dependencies, req.get('x-goai-agent-code') ?? '');
    if (signers.length === 0) return UNSIGNED;
    // Not under the agent's name, which anyone can claim.
    const read = await readBody(req, res, { id: `signed from ${req.ip}` });
    if (!read.ok) return read;
    const { method, originalUrl: path, headers } = req;
    const wasParsed = req.body !== undefined && !Buffer.isBuffer(req.body);
    const body = restoreBytes(req, context.limits.jsonDepth);
    for (const { peer, secret } of signers) {
      const verified = await signatures.verify({ method, path, headers, body }, () => secret);
      if (verified.ok) return ok(peerCaller(peer));
      if (isUnchecked(verified)) return verified;
    }
    if (wasParsed)
      logger.warn(
        { traceId: traceOf(res) },
        "A signature does not fit a parsed body. Mount refold's router before express.json().",
      );
    return UNSIGNED;
  };

  return (req, res) => (isSigned(req.headers) ? signed(req, res) : bearer(req, res));
}
