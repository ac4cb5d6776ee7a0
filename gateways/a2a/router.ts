import express, { type RequestHandler } from 'express';
import { limitByAddress } from '../http/caller.ts';
import type { Dependencies } from '../http/dependencies.ts';
import { edge } from '../http/edge.ts';
import { serveCard } from './card.ts';

export const AGENT_PATH = '/a2a/agents/:agent_code';

/** To be mounted at `AGENT_PATH`. The SDK is loaded by the first request that needs it. */
export function createA2aRouter(dependencies: Dependencies): express.Router {
  let server: Promise<RequestHandler> | undefined;
  return express
    .Router({ mergeParams: true })
    .use(edge(dependencies, AGENT_PATH))
    .get(
      '/.well-known/agent-card.json',
      limitByAddress(dependencies, { scope: 'a2a', route: 'card' }),
      serveCard(dependencies),
    )
    .use(async (req, res, next) => {
      server ??= import('./server.ts').then(({ createServer }) => createServer(dependencies));
      await (await server)(req, res, next);
    });
}
