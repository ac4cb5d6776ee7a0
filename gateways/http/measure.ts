import type { RequestHandler } from 'express';
import type { Logger } from '../../projections/ports.ts';
import { traceOf } from './envelope.ts';

export type Metrics = {
  answered(request: { method: string; route: string; status: number }, seconds: number): void;
  /** Prometheus text. */
  scrape(): Promise<string>;
};

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'DELETE', 'OPTIONS'];
/** What nginx logs for a client that left before it had an answer. */
const CLIENT_LEFT = 499;

/** Counts and logs each request as it ends. It names the route's pattern, since a path holds what the client chose. */
export const measure =
  ({ metrics, logger }: { metrics?: Metrics; logger: Logger }, gateway?: string): RequestHandler =>
  (req, res, next) => {
    const startedMs = performance.now();
    const method = METHODS.includes(req.method) ? req.method : 'other';
    const route = gateway ?? (typeof req.route?.path === 'string' ? req.route.path : 'other');
    res.on('close', () => {
      const durationMs = performance.now() - startedMs;
      const request = { method, route, status: res.headersSent ? res.statusCode : CLIENT_LEFT };
      metrics?.answered(request, durationMs / 1000);
      logger.debug({ traceId: traceOf(res), ...request, durationMs: Math.round(durationMs) }, 'A request ended.');
    });
    next();
  };
