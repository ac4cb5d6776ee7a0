import type { Request, RequestHandler, Response } from 'express';
import type { Principal } from '../../aggregates/principal.ts';
import type { Authenticate } from '../identity/authenticate.ts';
import { refuse } from './envelope.ts';

// Not res.locals, which a host app shares and may fill with a caller of its own.
const callers = new WeakMap<Response, Principal>();

/** `challengeFor` gives a further parameter for the challenge to a caller who is not known. */
export const identifyCaller =
  (authenticate: Authenticate, challengeFor?: (req: Request) => string): RequestHandler =>
  async (req, res, next) => {
    const caller = await authenticate(req);
    if (!caller.ok) return refuse(res, caller.refusal, challengeFor?.(req));
    callers.set(res, caller.value);
    next();
  };

export function callerOf(res: Response): Principal {
  const caller = callers.get(res);
  if (!caller) throw new Error('This route asked for its caller, but is not behind authentication.');
  return caller;
}
