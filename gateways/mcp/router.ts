import express, { type Request, type RequestHandler, type Response } from 'express';
import { identifyCaller } from '../http/caller.ts';
import type { Dependencies } from '../http/dependencies.ts';
import { edge } from '../http/edge.ts';
import { refuse } from '../http/envelope.ts';
import { readJsonBody } from '../http/json-body.ts';
import { requirePermission } from '../http/permission.ts';
import { refuseForNow, shedCalls } from './shed-calls.ts';
import type { HttpTransports } from './transports.ts';

const PATH = '/mcp';
const METADATA_PATH = `/.well-known/oauth-protected-resource${PATH}`;

const originOf = (req: Request): string => `${req.protocol}://${req.host}`;

/** Where refold's router is mounted, from within the one at `PATH`. */
const rootOf = (req: Request): string => originOf(req) + req.baseUrl.slice(0, -PATH.length);

/** Against DNS rebinding. A page's origin must be listed even if it is this server's own, since Host may be forged. */
const checkAddress =
  ({ corsOrigins, mcp: { allowedHosts } }: Dependencies): RequestHandler =>
  (req, res, next) => {
    const forbid = (message: string): void => refuse(res, { code: 'AUTH_FORBIDDEN', message });
    const { origin } = req.headers;
    if (!URL.canParse(originOf(req))) return forbid('The Host header names no host.');
    if (allowedHosts.length > 0 && !allowedHosts.includes(new URL(originOf(req)).hostname)) {
      return forbid(`Host "${req.host}" is not this server's. To allow it, set MCP_ALLOWED_HOSTS.`);
    }
    if (origin !== undefined && !corsOrigins.includes(origin)) {
      return forbid(`Origin "${origin}" may not call this server. To allow it, set CORS_ORIGINS.`);
    }
    next();
  };

/** RFC 9728. */
const serveMetadata =
  ({ mcp: { issuer } }: Dependencies): RequestHandler =>
  (req, res) =>
    void res.json({
      resource: originOf(req) + req.baseUrl + PATH,
      resource_name: 'refold',
      bearer_methods_supported: ['header'],
      ...(/^https?:\/\//.test(issuer ?? '') && { authorization_servers: [issuer] }),
    });

/** The SDK is loaded by the first request that needs it. */
export function createMcpRouter(dependencies: Dependencies): express.Router {
  let transports: Promise<HttpTransports> | undefined;
  const by =
    (method: keyof HttpTransports) =>
    async (req: Request, res: Response): Promise<void> => {
      transports ??= import('./transports.ts').then(({ HttpTransports }) => new HttpTransports(dependencies));
      await (await transports)[method](req, res);
    };
  const atEdge = [...edge(dependencies, PATH), checkAddress(dependencies)];
  const admit = [
    ...atEdge,
    identifyCaller(
      dependencies,
      { scope: 'mcp', route: PATH, refuse: refuseForNow },
      (req) => `resource_metadata="${encodeURI(rootOf(req))}${METADATA_PATH}"`,
    ),
    requirePermission(dependencies, 'run:create'),
  ];
  const readBody = [readJsonBody(dependencies), shedCalls(dependencies)];
  const endpoints = express
    .Router()
    .post('/', ...admit, ...readBody, by('post'))
    .get('/', ...admit, by('get'))
    .delete('/', ...admit, by('delete'))
    .get('/sse', ...admit, by('openLegacy'))
    .post('/messages', ...admit, ...readBody, by('postLegacy'))
    .options(['/', '/sse', '/messages'], ...atEdge);
  return express
    .Router()
    .use(PATH, endpoints)
    .get(METADATA_PATH, ...atEdge, serveMetadata(dependencies))
    .options(METADATA_PATH, ...atEdge);
}
