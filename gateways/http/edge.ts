import cors from 'cors';
import type { RequestHandler } from 'express';
import helmet from 'helmet';
import type { Dependencies } from './dependencies.ts';
import { RUN_HEADER, TRACE_HEADER, traceOf } from './envelope.ts';
import { refuseForeigners } from './loopback.ts';
import { measure } from './measure.ts';

const PREFLIGHT_CACHE_SECONDS = 600;
const EXPOSED_HEADERS = [
  TRACE_HEADER,
  RUN_HEADER,
  'WWW-Authenticate',
  'Retry-After',
  'Mcp-Session-Id',
  'A2A-Extensions',
];

const traceAndForbidCaching: RequestHandler = (_req, res, next) => {
  traceOf(res);
  res.set('Cache-Control', 'no-store');
  next();
};

/** What a request passes before anyone asks who sent it. A preflight is answered here. A `gateway` is measured as one route. */
export const edge = (
  { corsOrigins, loopbackOnly, hostLogsIn, metrics, logger }: Dependencies,
  gateway?: string,
): RequestHandler[] => [
  measure({ metrics, logger }, gateway),
  traceAndForbidCaching,
  // A browser applies HSTS to the whole domain, which is not a mounted router's to decide.
  helmet({ strictTransportSecurity: false }),
  ...(loopbackOnly ? [refuseForeigners(corsOrigins)] : []),
  cors({
    origin: corsOrigins,
    credentials: hostLogsIn,
    exposedHeaders: EXPOSED_HEADERS,
    maxAge: PREFLIGHT_CACHE_SECONDS,
  }),
];
