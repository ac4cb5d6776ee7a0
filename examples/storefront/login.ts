import { randomBytes } from 'node:crypto';
import express from 'express';
import session from 'express-session';
import { findUser } from './users.ts';

declare module 'express-session' {
  interface SessionData {
    tenant: string;
    userId: string;
  }
}

/** Stands in for your own login. It asks for no password, and a restart logs everyone out. */
export const login = express
  .Router()
  .use(
    session({
      secret: randomBytes(32).toString('hex'),
      cookie: { sameSite: 'lax', secure: 'auto' },
      resave: false,
      saveUninitialized: false,
    }),
  )
  .post('/login', (req, res, next) => {
    const user = findUser(req.body?.tenant, req.body?.user);
    if (!user) return void res.status(401).json({ error: 'No such user. Try {"tenant": "acme", "user": "ada"}.' });
    req.session.regenerate((error) => {
      if (error) return next(error);
      Object.assign(req.session, { tenant: user.tenant, userId: user.id });
      res.status(204).end();
    });
  })
  .post('/logout', (req, res, next) => {
    req.session.destroy((error) => (error ? next(error) : res.status(204).end()));
  });
