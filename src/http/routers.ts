import type { RequestListener } from 'node:http';
import type { Router } from 'express';
import type { Principal } from '../../aggregates/principal.ts';
import type { Dependencies } from '../../gateways/http/dependencies.ts';
import type { Gateway } from '../../gateways/http/exposure.ts';
import type { Signatures } from '../../gateways/identity/signatures.ts';
import { createRouter, createServerApp } from '../../gateways/router.ts';
import type { Trust } from '../../gateways/trust.ts';
import { accessOf } from '../accounts/access.ts';
import { type HostLogin, hostAuthenticator } from '../accounts/host-login.ts';
import type { SharedRedis } from '../adapters/redis/connection.ts';
import { redisCounts } from '../adapters/redis/counts.ts';
import { governed } from '../governance.ts';
import { servesApi } from '../roles.ts';
import type { Settings } from '../settings.ts';

/** What the gateways are given of a running engine. The rest follows from the settings. */
type Running = Trust &
  Pick<
    Dependencies,
    | 'context'
    | 'accounts'
    | 'tables'
    | 'log'
    | 'live'
    | 'logger'
    | 'loopback'
    | 'registeredServers'
    | 'hideSecrets'
    | 'offer'
    | 'queue'
    | 'metrics'
    | 'storeAnswers'
    | 'draining'
    | 'closing'
  >;

export type Serving = {
  running: Running;
  settings: Settings;
  redis: SharedRedis | undefined;
  loopbackSignatures: Signatures;
  anonymous: Principal | undefined;
  expose: readonly Gateway[];
  login: HostLogin | undefined;
};

export type Routers = {
  outward: Router;
  /** Local agents call each other over A2A whatever is exposed, and never through a host's login. */
  local(): RequestListener;
};

export function createRouters(serving: Serving): Routers {
  const { running, settings, redis, anonymous, login } = serving;
  const { role } = settings;
  const served: Dependencies = {
    ...running,
    ...accessOf(settings, running.accounts, anonymous, redis && redisCounts(redis)),
    mcp: { allowedHosts: settings.mcpAllowedHosts, issuer: settings.jwt.issuer },
    corsOrigins: settings.corsOrigins,
    loopbackOnly: anonymous !== undefined,
    keepAliveMs: settings.keepAliveMs,
    probesOnly: !servesApi(role),
    hostLogsIn: false,
    exposed: servesApi(role) ? serving.expose : [],
    awaitsCallbacks: settings.callbackBaseUrl !== undefined && role !== 'projector',
  };
  const authenticate = login && hostAuthenticator(login, { ...served, timers: served.context.timers });
  const outward = governed(served, settings, redis);
  const signatures = serving.loopbackSignatures;
  return {
    outward: createRouter(authenticate ? { ...outward, authenticate, hostLogsIn: true } : outward),
    local: () =>
      createServerApp(createRouter({ ...served, signatures, exposed: ['a2a'], probesOnly: false, metrics: undefined })),
  };
}
