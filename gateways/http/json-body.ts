import express, { type RequestHandler } from 'express';
import type { z } from 'zod';
import { nestsDeeperThan, parseJson } from '../../aggregates/json.ts';
import { bytesNestDeeperThan } from '../../aggregates/json-text.ts';
import { invalid, nestedTooDeep, type Refused, refused } from '../../aggregates/refusal.ts';
import { callerIfAny } from './caller.ts';
import type { Dependencies } from './dependencies.ts';
import { refuse } from './envelope.ts';

type ParserError = { status: number; message: string; body?: string };

class TooDeep extends Error {}

export const mayOmit = (body: z.ZodType): boolean => body.type === 'optional';

/** Leaves the JSON in `req.body`. A body that a host app has parsed already is only checked for its type and depth. */
export function readJsonBody({ context, governor }: Dependencies, isOptional = false): RequestHandler {
  const { bodyBytes, jsonDepth } = context.limits;
  const parse = express.json({
    limit: bodyBytes,
    verify(_req, _res, bytes, encoding) {
      if (encoding === 'utf-8' && bytesNestDeeperThan(bytes, jsonDepth)) throw new TooDeep();
    },
  });
  const wrongType = invalid({ field: 'Content-Type', reason: 'must be application/json, with a JSON body' });
  const bareValue = invalid({ field: 'body', reason: 'must be a JSON object or array, such as {"value": 7}' });
  const tooDeep = nestedTooDeep('body', jsonDepth);
  const unreadable = (error: ParserError): Refused => {
    if (error instanceof TooDeep) return tooDeep;
    if (error.status === 413)
      return refused('PAYLOAD_TOO_LARGE', `The body is larger than ${bodyBytes} bytes (LIMIT_BODY_BYTES).`);
    if (parseJson(error.body ?? '') !== undefined) return bareValue;
    // The parser's own words quote the body, which may hold a password.
    const place = / in JSON (at position \d+)/.exec(error.message)?.[1];
    const why = error instanceof SyntaxError ? `it is malformed${place ? ` ${place}` : ''}` : error.message;
    return invalid({ field: 'body', reason: `cannot be read as JSON: ${why}` });
  };

  return (req, res, next) => {
    if (isOptional && (req.is('*/*') === null || req.headers['content-length'] === '0')) return next();
    if (!req.is('application/json')) return refuse(res, wrongType.refusal);
    const noRoom = governor?.bodies.hold(res, callerIfAny(res));
    if (noRoom) return refuse(res, noRoom);
    parse(req, res, (error?: unknown) => {
      const failure = error as ParserError | undefined;
      if (failure) return failure.status < 500 ? refuse(res, unreadable(failure).refusal) : next(failure);
      if (nestsDeeperThan(req.body, jsonDepth)) return refuse(res, tooDeep.refusal);
      next();
    });
  };
}
