import { randomUUID } from 'node:crypto';
import type { Response } from 'express';
import type { Refusal, RefusalCode } from '../../aggregates/refusal.ts';

export const TRACE_HEADER = 'X-Trace-ID';
export const RUN_HEADER = 'X-Run-ID';

export const SANE_TRACE_ID = /^[\w.:-]{1,128}$/;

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

/** Cut from UUIDs, which Node makes in bulk. Their last 12 digits are wholly random. */
const newTraceId = (): string => randomUUID().slice(-12) + randomUUID().slice(-12);

/** The request's trace id: the client's if it is sane, or else a new one. The first call puts it in the response. */
export function traceOf(res: Response): string {
  const echoed = res.get(TRACE_HEADER);
  if (echoed) return echoed;
  const sent = res.req.get(TRACE_HEADER) ?? '';
  const traceId = SANE_TRACE_ID.test(sent) ? sent : newTraceId();
  res.set(TRACE_HEADER, traceId);
  return traceId;
}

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
