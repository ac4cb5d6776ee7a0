import express from 'express';
import helmet from 'helmet';
import { AGENT_PATH, createA2aRouter } from './a2a/router.ts';
import { CALLBACK_ROUTE, takeCallbacks } from './a2a-client/callback-route.ts';
import { createConsoleRouter } from './console/router.ts';
import { identifyCaller, limitByAddress } from './http/caller.ts';
import type { Dependencies } from './http/dependencies.ts';
import { edge } from './http/edge.ts';
import { refuse } from './http/envelope.ts';
import { answerFailure } from './http/failures.ts';
import { mayOmit, readJsonBody } from './http/json-body.ts';
import { requirePermission } from './http/permission.ts';
import { isRateLimited } from './http/route.ts';
import { createMcpRouter } from './mcp/router.ts';
import { routesOffered } from './rest/routes.ts';

/** Every middleware hangs on a path of refold's, so a host app's other paths pass through untouched. */
export function createRouter(dependencies: Dependencies): express.Router {
  const { exposed, awaitsCallbacks } = dependencies;
  const router = express.Router();
  const routes = routesOffered(dependencies);
  const atEdge = edge(dependencies);
  // Express tries routes in turn, so these few go before REST's many.
  if (awaitsCallbacks || exposed.includes('a2a')) router.post(CALLBACK_ROUTE, ...atEdge, takeCallbacks(dependencies));
  if (exposed.includes('a2a')) router.use(AGENT_PATH, createA2aRouter(dependencies));
  if (exposed.includes('mcp')) router.use(createMcpRouter(dependencies));
  for (const route of routes) {
    const metered = isRateLimited(route)
      ? ({ scope: route.scope ?? 'api', route: `${route.method} ${route.path}` } as const)
      : undefined;
    const checks = [
      ...(route.public ? [] : [identifyCaller(dependencies, metered)]),
      ...(route.public && metered ? [limitByAddress(dependencies, metered)] : []),
      ...(route.permission ? [requirePermission(dependencies, route.permission)] : []),
      ...(route.body ? [readJsonBody(dependencies, mayOmit(route.body))] : []),
    ];
    router[route.method](route.path, ...atEdge, ...checks, route.handler(dependencies));
  }
  if (exposed.includes('console')) router.use(createConsoleRouter(atEdge));
  router.options([...new Set(routes.map(({ path }) => path))], ...atEdge);
  // It sees only this router's errors: express skips a mounted router once the host has one of its own.
  router.use(answerFailure(dependencies.logger));
  return router;
}

/** The stand-alone server, in which no path belongs to anyone else. */
export function createServerApp(router: express.RequestHandler, trustedProxies = 0): express.Express {
  const app = express();
  app.set('trust proxy', trustedProxies);
  // Nothing is cached, so hashing every response would be wasted.
  app.disable('etag');
  app.use(helmet(), router, (req, res) => {
    const message = `There is no route ${req.method} ${req.path}. Check the method and the path.`;
    refuse(res, { code: 'ROUTE_NOT_FOUND', message });
  });
  return app;
}
