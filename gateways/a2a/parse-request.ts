import {
  A2A_ERROR_CODE,
  type A2AError,
  ContentTypeNotSupportedError,
  RequestMalformedError,
  VersionNotSupportedError,
} from '@a2a-js/sdk/errors';
import type { Request } from 'express';
import { z } from 'zod';
import { nestsDeeperThan, parseJson } from '../../aggregates/json.ts';
import { bytesNestDeeperThan } from '../../aggregates/json-text.ts';
import { describeProblems, problemsOf } from '../../aggregates/refusal.ts';
import { isJsonRpc } from './errors.ts';
import { QueryShape, RequestShape } from './request-shape.ts';
import { VERSIONS, versionOf } from './version.ts';

type Fault = { error: A2AError; code?: number };

const Envelope = z.object({
  jsonrpc: z.literal('2.0'),
  method: z.string().min(1).max(255),
  id: z.union([z.string(), z.int()]).nullish(),
});

const malformed = (message: string, code?: number): Fault => ({ error: new RequestMalformedError(message), code });

/** Leaves the JSON in `req.body`, where a host app may have put it already, or says what is wrong with the request. */
export function parseRequest(req: Request, maxDepth: number): Fault | undefined {
  const bytes = Buffer.isBuffer(req.body) ? req.body : undefined;
  const hasBody = bytes ? bytes.length > 0 : req.body !== undefined;
  if (hasBody && !req.is(['application/json', 'application/a2a+json'])) {
    return {
      error: new ContentTypeNotSupportedError('Content-Type must be application/json or application/a2a+json.'),
    };
  }
  if (bytes ? bytesNestDeeperThan(bytes, maxDepth) : nestsDeeperThan(req.body, maxDepth)) {
    return malformed(`The body is nested deeper than ${maxDepth} levels (LIMIT_JSON_DEPTH).`);
  }
  // Unlike `toString`, it drops a byte order mark.
  if (bytes) req.body = parseJson(new TextDecoder().decode(bytes));
  if (req.body === undefined && (hasBody || isJsonRpc(req))) {
    return malformed('The body is not valid JSON.', A2A_ERROR_CODE.PARSE_ERROR);
  }
  if (isJsonRpc(req) && !Envelope.safeParse(req.body).success) {
    return malformed('The body must be one JSON-RPC 2.0 request.', A2A_ERROR_CODE.INVALID_REQUEST);
  }
  if (!VERSIONS.includes(versionOf(req))) {
    return { error: new VersionNotSupportedError(`A2A-Version must be one of ${VERSIONS.join(', ')}.`) };
  }
  const { error = QueryShape.safeParse(req.query).error } = RequestShape.safeParse(
    (isJsonRpc(req) ? req.body.params : req.body) ?? {},
  );
  return error && malformed(describeProblems(problemsOf(error)));
}
