import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import express, { type RequestHandler } from 'express';
import helmet from 'helmet';

const ASSETS = ['console.js', 'console.css', 'icon.svg'];

/** Found through the package, since this code runs both from its source and from a chunk. */
const builtFolder = (): string =>
  join(dirname(createRequire(import.meta.url).resolve('refold/package.json')), 'dist', 'console');

const send =
  (file: string): RequestHandler =>
  (_req, res) =>
    res.sendFile(file, { root: builtFolder() });

/** The page and its files, which hold no data and so need no token. It refers to all else by relative paths. */
export function createConsoleRouter(atEdge: RequestHandler[]): express.Router {
  const [self, none] = [["'self'"], ["'none'"]];
  const policy = helmet.contentSecurityPolicy({
    useDefaults: false,
    directives: {
      defaultSrc: none,
      scriptSrc: self,
      styleSrc: self,
      imgSrc: self,
      connectSrc: self,
      baseUri: none,
      formAction: none,
      frameAncestors: none,
      // The browser then refuses to parse any string as HTML.
      requireTrustedTypesFor: ["'script'"],
      trustedTypes: none,
    },
  });
  const router = express.Router({ strict: true });
  router.get('/console', ...atEdge, policy, send('index.html'));
  router.get('/console/', ...atEdge, (_req, res) => res.redirect('../console'));
  for (const asset of ASSETS) router.get(`/console/${asset}`, ...atEdge, policy, send(asset));
  return router;
}
