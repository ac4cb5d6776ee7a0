import {
  type A2AError,
  RequestMalformedError,
  TaskNotFoundError,
  toJsonRpcError,
  toRestErrorBody,
  UnsupportedOperationError,
} from '@a2a-js/sdk/errors';
import type { Request, Response } from 'express';
import type { Refusal, RefusalCode, Result } from '../../aggregates/refusal.ts';
import { STATUS_OF } from '../http/envelope.ts';
import { HMAC_SCHEME } from '../identity/hmac.ts';
import { LEGACY_VERSION, versionOf } from './version.ts';

const INTERNAL_ERROR = -32_603;
/** JSON-RPC leaves this code to the server, and A2A has none for who may call, or how often. */
const SERVER_ERROR = -32_000;

const STATUS_NAMES: Record<number, string> = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  413: 'RESOURCE_EXHAUSTED',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
};

const NOT_NOW: RefusalCode[] = [
  'RUN_INVALID_STATE',
  'THREAD_UNAVAILABLE',
  'INTERRUPT_ALREADY_RESOLVED',
  'WORKFLOW_INVALID_STATE',
];

/** A refusal for which A2A has no error, so that the HTTP status must tell it. */
export class HttpRefusal extends Error {
  constructor(readonly refusal: Refusal) {
    super(refusal.message);
  }
}

export function errorOf(refusal: Refusal): A2AError | HttpRefusal {
  const { code, message } = refusal;
  if (code === 'RUN_NOT_FOUND') return new TaskNotFoundError(message.replace('no run', 'no task'));
  if (NOT_NOW.includes(code)) return new UnsupportedOperationError(message);
  const isMalformed = STATUS_OF[code] === 400 || STATUS_OF[code] === 409 || code === 'INTERRUPT_NOT_FOUND';
  return isMalformed ? new RequestMalformedError(message) : new HttpRefusal(refusal);
}

/** The SDK takes a refusal only as something thrown. */
export function orThrow<Value>(result: Result<Value>): Value {
  if (!result.ok) throw errorOf(result.refusal);
  return result.value;
}

export const isJsonRpc = ({ method, path }: Request): boolean => method === 'POST' && path === '/';

/** `rest` is the error as HTTP+JSON 1.0 has it, and `rpc` as the other three dialects do. */
function send(res: Response, status: number, rpc: object, rest: object): void {
  const { req } = res;
  const id = req.body?.id;
  const known = typeof id === 'string' || typeof id === 'number' ? id : null;
  if (isJsonRpc(req)) res.status(status === 400 ? 200 : status).json({ jsonrpc: '2.0', id: known, error: rpc });
  else if (versionOf(req) === LEGACY_VERSION && req.path.startsWith('/v1/')) res.status(status).json(rpc);
  else res.status(status).type('application/a2a+json').json(rest);
}

/** For a request that is refused before the SDK has it. `code` takes the place of the error's own JSON-RPC code. */
export function sendBadRequest(res: Response, error: A2AError, code?: number): void {
  send(res, 400, code ? { code, message: error.message } : toJsonRpcError(error), toRestErrorBody(error, 400));
}

export function sendRefusal(res: Response, { code, message, retryAfterSeconds }: Refusal): void {
  const status = STATUS_OF[code];
  if (retryAfterSeconds !== undefined) res.set('Retry-After', String(retryAfterSeconds));
  if (status === 401) res.set('WWW-Authenticate', `Bearer, ${HMAC_SCHEME}`);
  const rest = { error: { code: status, status: STATUS_NAMES[status] ?? 'INTERNAL', message, details: [] } };
  send(res, status, { code: status >= 500 ? INTERNAL_ERROR : SERVER_ERROR, message }, rest);
}
