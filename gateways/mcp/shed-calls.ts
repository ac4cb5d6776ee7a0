import type { RequestHandler, Response } from 'express';
import type { Refusal } from '../../aggregates/refusal.ts';
import { RESULT_TOOL } from '../../commands/mcp/offer.ts';
import { callerOf } from '../http/caller.ts';
import type { Dependencies } from '../http/dependencies.ts';
import { STATUS_OF } from '../http/envelope.ts';

const SERVER_ERROR = -32_000;

export function refuseForNow(res: Response, { code, message, retryAfterSeconds }: Refusal): void {
  res.status(STATUS_OF[code]).set('Retry-After', String(retryAfterSeconds));
  res.json({ jsonrpc: '2.0', id: res.req.body?.id ?? null, error: { code: SERVER_ERROR, message, data: { code } } });
}

/**
 * Turns a new call away while the status can still say so. One that names a thread may be an answer, so it goes on, and
 * gets a tool error if it is new after all.
 */
export const shedCalls =
  ({ context }: Dependencies): RequestHandler =>
  (req, res, next) => {
    const { method, params } = req.body ?? {};
    const isNew = method === 'tools/call' && params?.name !== RESULT_TOOL && params?.arguments?.thread_id === undefined;
    const shed = isNew ? context.admit?.(callerOf(res)) : undefined;
    return shed ? refuseForNow(res, shed.refusal) : next();
  };
