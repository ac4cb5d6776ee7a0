import { createHash, randomBytes } from 'node:crypto';
import type { Request, RequestHandler } from 'express';
import type { Caller } from 'refold';

// Stands in for your own login: each browser is a customer of its own, known by a secret in a cookie.

const secretOf = (req: Request): string | undefined => /(?:^|; )guest=([\da-f]{64})/.exec(req.get('cookie') ?? '')?.[1];

export const welcomeGuest: RequestHandler = (req, res, next) => {
  if (!secretOf(req)) res.cookie('guest', randomBytes(32).toString('hex'), { httpOnly: true, sameSite: 'lax' });
  next();
};

export function guestOf(req: Request): Caller | undefined {
  const secret = secretOf(req);
  // The id is recorded with each run, so it must not be the secret.
  return secret ? { id: createHash('sha256').update(secret).digest('hex'), scopes: ['orders:write'] } : undefined;
}
