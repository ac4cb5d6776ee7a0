import { randomBytes } from 'node:crypto';
import type { Response } from 'express';
import type { Refusal, RefusalCode } from '../../aggregates/refusal.ts';
import { type TraceContext, traceContextFor } from '../../aggregates/trace-context.ts';

export const TRACE_HEADER = 'X-Trace-ID';
export const RUN_HEADER = 'X-Run-ID';

export const STATUS_OF: Record<RefusalCode, number> = {
  VALIDATION_FAILED: 400,
  INVALID_ID: 400,
  PARENT_RUN_THREAD_MISMATCH: 400,
  PROVIDER_NOT_FOUND: 400,
  MODEL_NOT_CONFIGURED: 400,
  AGENT_ROUTE_INVALID: 400,
  MCP_INVALID_CONFIG: 400,
  AUTH_MISSING_TOKEN: 401,
  AUTH_INVALID_TOKEN: 401,
  AUTH_INVALID_CREDENTIALS: 401,
  AUTH_FORBIDDEN: 403,
  ROUTE_NOT_FOUND: 404,
  AGENT_NOT_FOUND: 404,
  AGENT_ROUTE_NOT_FOUND: 404,
  CAPABILITY_NOT_FOUND: 404,
  ENDPOINT_NOT_FOUND: 404,
  WORKFLOW_NOT_FOUND: 404,
  MCP_SERVER_NOT_FOUND: 404,
  RUN_NOT_FOUND: 404,
  THREAD_NOT_FOUND: 404,
  INTERRUPT_NOT_FOUND: 404,
  USER_NOT_FOUND: 404,
  LOOP_NOT_FOUND: 404,
  DELEGATION_NOT_FOUND: 404,
  DELEGATION_CONFLICT: 409,
  USER_ALREADY_EXISTS: 409,
  AGENT_ALREADY_EXISTS: 409,
  AGENT_INVALID_STATE: 409,
  CAPABILITY_ALREADY_EXISTS: 409,
  ENDPOINT_ALREADY_EXISTS: 409,
  WORKFLOW_ALREADY_EXISTS: 409,
  WORKFLOW_INVALID_STATE: 409,
  MCP_SERVER_ALREADY_EXISTS: 409,
  MCP_SERVER_INVALID_STATE: 409,
  RUN_ALREADY_EXISTS: 409,
  RUN_INVALID_STATE: 409,
  RUN_NOT_REPLAYABLE: 409,
  RUN_CLAIM_LOST: 409,
  INTERRUPT_ALREADY_RESOLVED: 409,
  THREAD_UNAVAILABLE: 409,
  MESSAGE_CONFLICT: 409,
  IDEMPOTENCY_KEY_REUSED: 409,
  PAYLOAD_TOO_LARGE: 413,
  AGENT_PUBLISH_VALIDATION_FAILED: 422,
  RATE_LIMITED: 429,
  INTERNAL_ERROR: 500,
  STREAM_INTERRUPTED: 500,
  ENDPOINT_HEALTH_CHECK_FAILED: 502,
  MCP_SERVER_UNHEALTHY: 502,
  AGENT_ROUTE_UNAVAILABLE: 503,
  MCP_CREDENTIAL_NOT_FOUND: 503,
  SERVICE_UNAVAILABLE: 503,
};

/** RFC 6750, section 3. */
const CHALLENGE_OF: Partial<Record<RefusalCode, string[]>> = {
  AUTH_MISSING_TOKEN: [],
  AUTH_INVALID_TOKEN: ['error="invalid_token"'],
};

const RANDOM = { hex: (length: number): string => randomBytes(length / 2).toString('hex') };

const traces = new WeakMap<Response, TraceContext>();

/** Settles the request's trace, and puts its id in the response. What its body says comes before its headers. */
export function joinTrace(res: Response, inBody: { traceId?: string; traceparent?: string } = {}): TraceContext {
  const { traceId = res.req.get(TRACE_HEADER), traceparent = res.req.get('traceparent') } = inBody;
  const trace = traceContextFor({ traceId, traceparent }, RANDOM);
  traces.set(res, trace);
  if (!res.headersSent) res.set(TRACE_HEADER, trace.traceId);
  return trace;
}

export const traceContextOf = (res: Response): TraceContext => traces.get(res) ?? joinTrace(res);

export const traceOf = (res: Response): string => traceContextOf(res).traceId;

export const successOf = (res: Response, data: unknown, beside: object = {}): object => ({
  code: 'OK',
  message: 'success',
  data,
  ...beside,
  trace_id: traceOf(res),
});

export const failureOf = (res: Response, { code, message, fields }: Refusal): object => ({
  code,
  message,
  data: fields ?? null,
  trace_id: traceOf(res),
});

/** `beside` holds the keys that stand next to `data`, such as a list's cursor. */
export function respond(res: Response, data: unknown, status = 200, beside: object = {}): void {
  res.status(status).json(successOf(res, data, beside));
}

export function refuse(res: Response, refusal: Refusal, challengeParameter?: string): void {
  const { code, retryAfterSeconds } = refusal;
  if (retryAfterSeconds !== undefined) res.set('Retry-After', String(retryAfterSeconds));
  const challenge = CHALLENGE_OF[code]?.concat(challengeParameter ?? []);
  if (challenge) res.set('WWW-Authenticate', `Bearer ${challenge.join(', ')}`.trim());
  res.status(STATUS_OF[code]).json(failureOf(res, refusal));
}
