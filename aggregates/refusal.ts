import type { ZodError, ZodType } from 'zod';

/** Codes are a contract with clients: add, never rename. */
export type RefusalCode =
  | 'VALIDATION_FAILED'
  | 'INVALID_ID'
  | 'PARENT_RUN_THREAD_MISMATCH'
  | 'PROVIDER_NOT_FOUND'
  | 'MODEL_NOT_CONFIGURED'
  | 'AUTH_MISSING_TOKEN'
  | 'AUTH_INVALID_TOKEN'
  | 'AUTH_INVALID_CREDENTIALS'
  | 'AUTH_FORBIDDEN'
  | 'ROUTE_NOT_FOUND'
  | 'AGENT_NOT_FOUND'
  | 'AGENT_ROUTE_INVALID'
  | 'AGENT_ROUTE_NOT_FOUND'
  | 'AGENT_ROUTE_UNAVAILABLE'
  | 'CAPABILITY_NOT_FOUND'
  | 'CAPABILITY_ALREADY_EXISTS'
  | 'ENDPOINT_NOT_FOUND'
  | 'ENDPOINT_ALREADY_EXISTS'
  | 'ENDPOINT_HEALTH_CHECK_FAILED'
  | 'MCP_INVALID_CONFIG'
  | 'MCP_SERVER_NOT_FOUND'
  | 'MCP_SERVER_ALREADY_EXISTS'
  | 'MCP_SERVER_INVALID_STATE'
  | 'MCP_SERVER_UNHEALTHY'
  | 'MCP_CREDENTIAL_NOT_FOUND'
  | 'WORKFLOW_NOT_FOUND'
  | 'RUN_NOT_FOUND'
  | 'THREAD_NOT_FOUND'
  | 'INTERRUPT_NOT_FOUND'
  | 'USER_NOT_FOUND'
  | 'LOOP_NOT_FOUND'
  | 'DELEGATION_NOT_FOUND'
  | 'DELEGATION_CONFLICT'
  | 'USER_ALREADY_EXISTS'
  | 'AGENT_ALREADY_EXISTS'
  | 'AGENT_INVALID_STATE'
  | 'AGENT_PUBLISH_VALIDATION_FAILED'
  | 'WORKFLOW_ALREADY_EXISTS'
  | 'WORKFLOW_INVALID_STATE'
  | 'RUN_ALREADY_EXISTS'
  | 'RUN_INVALID_STATE'
  | 'RUN_NOT_REPLAYABLE'
  | 'RUN_CLAIM_LOST'
  | 'INTERRUPT_ALREADY_RESOLVED'
  | 'THREAD_UNAVAILABLE'
  | 'MESSAGE_CONFLICT'
  | 'IDEMPOTENCY_KEY_REUSED'
  | 'PAYLOAD_TOO_LARGE'
  | 'RATE_LIMITED'
  | 'INTERNAL_ERROR'
  | 'STREAM_INTERRUPTED'
  | 'SERVICE_UNAVAILABLE';

export type FieldProblem = { field: string; reason: string };

/** An expected "no". Only bugs and outages are thrown. */
export type Refusal = { code: RefusalCode; message: string; fields?: FieldProblem[]; retryAfterSeconds?: number };
export type Refused = { ok: false; refusal: Refusal };
export type Result<Value> = { ok: true; value: Value } | Refused;

const MAX_FIELD_PROBLEMS = 10;
const MAX_NAME_SHOWN = 64;

export const ok = <Value>(value: Value): Result<Value> => ({ ok: true, value });
export const refused = (code: RefusalCode, message: string): Refused => ({ ok: false, refusal: { code, message } });

/** For what the same request will get past later. */
export function refusedForNow(code: RefusalCode, why: string, waitMs: number): Refused {
  const retryAfterSeconds = Math.max(1, Math.ceil(waitMs / 1000));
  return { ok: false, refusal: { code, message: `${why} Try again in ${retryAfterSeconds} s.`, retryAfterSeconds } };
}

export const describeProblems = (fields: FieldProblem[]): string =>
  fields.map(({ field, reason }) => (field ? `${field}: ${reason}` : reason)).join('; ');

export const invalid = (...fields: FieldProblem[]): Refused => ({
  ok: false,
  refusal: { code: 'VALIDATION_FAILED', message: describeProblems(fields), fields },
});

export const problemsOf = (error: Pick<ZodError, 'issues'>, ...under: (string | number)[]): FieldProblem[] =>
  error.issues
    .slice(0, MAX_FIELD_PROBLEMS)
    .map((issue) => ({ field: [...under, ...issue.path].map(String).join('.'), reason: issue.message }));

/** The problems of a value, as those of the field that holds it. */
export const problemsUnder = (outer: string, problems: readonly FieldProblem[]): FieldProblem[] =>
  problems.map(({ field, reason }) => ({ field: field ? `${outer}.${field}` : outer, reason }));

/** The value as the schema parses it. `under` is the path of the field that holds it. */
export function checked<Value>(schema: ZodType<Value>, sent: unknown, ...under: (string | number)[]): Result<Value> {
  const { data, error } = schema.safeParse(sent);
  return error ? invalid(...problemsOf(error, ...under)) : ok(data);
}

export const nestedTooDeep = (field: string, maxDepth: number): Refused =>
  invalid({ field, reason: `is nested deeper than ${maxDepth} levels (LIMIT_JSON_DEPTH)` });

/** For a name that a client sent, which may be of any length. */
export const quotedName = (name: string, maxLength = MAX_NAME_SHOWN): string =>
  JSON.stringify(name.slice(0, maxLength));
