import type { Request } from 'express';
import { nestsDeeperThan } from '../../aggregates/json.ts';

/**
 * A signature covers bytes. Where a host app's parser has taken them, they are written out again, which restores those
 * of a sender that writes JSON as JavaScript does. They replace `req.body`, so that what is checked is what is read.
 */
export function restoreBytes(req: Request, maxDepth: number): Buffer | undefined {
  if (req.body !== undefined && !Buffer.isBuffer(req.body)) {
    req.body = Buffer.from(nestsDeeperThan(req.body, maxDepth) ? '' : JSON.stringify(req.body));
  }
  return req.body;
}
