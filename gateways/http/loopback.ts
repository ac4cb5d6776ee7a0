import type { RequestHandler } from 'express';
import { refuse } from './envelope.ts';

const LOOPBACK_HOST = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;

/**
 * Any page in the developer's browser can reach loopback: directly, which its Origin gives away, or through a name
 * of its own that resolves there, which its Host does.
 */
export const refuseForeigners =
  (corsOrigins: readonly string[]): RequestHandler =>
  (req, res, next) => {
    const { host = '', origin } = req.headers;
    if (!LOOPBACK_HOST.test(host)) {
      const message = `Host "${host}" is not loopback. Call localhost, or use "refold serve", which asks for tokens.`;
      return refuse(res, { code: 'AUTH_FORBIDDEN', message });
    }
    if (origin !== undefined && origin !== `${req.protocol}://${host}` && !corsOrigins.includes(origin)) {
      const message = `Origin "${origin}" may not call this server. To allow it, set CORS_ORIGINS.`;
      return refuse(res, { code: 'AUTH_FORBIDDEN', message });
    }
    next();
  };
