import type { RequestHandler } from 'express';
import type { z } from 'zod';
import type { Dependencies } from './dependencies.ts';

/** A route as data, so that mounting, documentation and tests all read one list. */
export type Route = {
  method: 'get' | 'post';
  path: string;
  summary: string;
  /** Every other route needs a caller. */
  public?: true;
  params?: z.ZodType;
  query?: z.ZodType;
  /** A route without one never reads its body. */
  body?: z.ZodType;
  handler(dependencies: Dependencies): RequestHandler;
};
