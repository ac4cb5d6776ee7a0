import type { ErrorRequestHandler } from 'express';
import { invalid, type Refusal } from '../../aggregates/refusal.ts';
import { StoreUnavailable } from '../../commands/ports.ts';
import type { Logger } from '../../projections/ports.ts';
import { refuse, traceOf } from './envelope.ts';

const MALFORMED_PATH = invalid({ field: 'path', reason: 'is not valid percent-encoded UTF-8' }).refusal;
export const INTERNAL: Refusal = {
  code: 'INTERNAL_ERROR',
  message: 'The server failed. Its log has the cause, under this trace id.',
};

/** All that a client is told of something thrown. */
export const refusalFor = (error: unknown): Refusal =>
  error instanceof StoreUnavailable
    ? { code: 'SERVICE_UNAVAILABLE', message: error.message, retryAfterSeconds: 1 }
    : INTERNAL;

/** Answers for whatever a route threw. Express takes a function for an error handler only if it has four parameters. */
export const answerFailure =
  (logger: Logger): ErrorRequestHandler =>
  (error: unknown, req, res, _next) => {
    // Express throws this while it matches the path, before any route has the request.
    if (error instanceof URIError && 'status' in error) return refuse(res, MALFORMED_PATH);
    logger.error({ err: error, traceId: traceOf(res), method: req.method, path: req.path }, 'A request failed.');
    // Cut, so that the client cannot take half a stream for a whole one.
    if (res.headersSent) return void res.destroy();
    refuse(res, refusalFor(error));
  };
