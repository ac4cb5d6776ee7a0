import type { RequestHandler } from 'express';
import type { z } from 'zod';
import type { Permission } from '../../aggregates/user/permissions.ts';
import type { Dependencies } from './dependencies.ts';

/** A route as data, so that mounting, documentation and tests all read one list. */
export type Route = {
  method: 'get' | 'post' | 'put' | 'delete';
  path: string;
  summary: string;
  /** A mounted router offers it unasked, so it must be fit for any customer. Every other needs `expose: ['rest']`. */
  byDefault?: true;
  /** Every other route needs a caller. */
  public?: true;
  /** Whose rate limit it has, if not that of `api`. */
  scope?: 'agui';
  /** The router checks it before the body is read. */
  permission?: Permission;
  params?: z.ZodType;
  /** A route whose query has a `cursor` is a list, and has `next_cursor` beside its `data`. */
  query?: z.ZodType;
  /** Its keys are in lower case. */
  headers?: z.ZodType;
  /** A route without one never reads its body. */
  body?: z.ZodType;
  /** Of the envelope's `data`, unless `form` is given. It only describes: the tests hold the responses to it. */
  response: z.ZodType;
  /** `stream`: Server-Sent Events, each with a `response` as its data. `bare`: the `response` with no envelope. `text`: no JSON. */
  form?: 'stream' | 'bare' | 'text';
  /** The status of a success, if not 200. */
  status?: number;
  /** What each status of a success means, where there are several. */
  outcomes?: Record<number, string>;
  /** The statuses of its failures that do not follow from the above. */
  alsoFails?: number[];
  handler(dependencies: Dependencies): RequestHandler;
};

/** A probe is never limited, or a busy node would be taken for a dead one. */
export const isRateLimited = ({ path }: Route): boolean => /^\/(api|auth)\//.test(path);
