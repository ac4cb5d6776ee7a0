import type { Request, RequestHandler, Response } from 'express';
import type { Principal } from '../../aggregates/principal.ts';
import type { Metered } from '../governance/rate-limits.ts';
import type { Dependencies } from './dependencies.ts';
import { refuse } from './envelope.ts';

// Not res.locals, which a host app shares and may fill with a caller of its own.
const callers = new WeakMap<Response, Principal>();

/** It also holds the request to its rate. `challengeFor` gives a further parameter for the challenge to a caller who is not known. */
export const identifyCaller =
  (
    { authenticate, governor }: Dependencies,
    metered: Metered | undefined,
    challengeFor?: (req: Request) => string,
  ): RequestHandler =>
  async (req, res, next) => {
    const caller = await authenticate(req);
    const tooMany = metered && (await governor?.limitRate(req, metered, caller.ok ? caller.value : undefined));
    if (tooMany) return (metered.refuse ?? refuse)(res, tooMany);
    if (!caller.ok) return refuse(res, caller.refusal, challengeFor?.(req));
    callers.set(res, caller.value);
    next();
  };

/** For a route that is open to anyone. */
export const limitByAddress =
  ({ governor }: Dependencies, metered: Metered): RequestHandler =>
  async (req, res, next) => {
    const tooMany = await governor?.limitRate(req, metered);
    return tooMany ? refuse(res, tooMany) : next();
  };

export const callerIfAny = (res: Response): Principal | undefined => callers.get(res);

export function callerOf(res: Response): Principal {
  const caller = callers.get(res);
  if (!caller) throw new Error('This route asked for its caller, but is not behind authentication.');
  return caller;
}
