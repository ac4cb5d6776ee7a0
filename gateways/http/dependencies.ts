import type { Owner } from '../../aggregates/principal.ts';
import type { Context } from '../../commands/context.ts';
import type { Offer } from '../../commands/mcp/offer.ts';
import type { ServerProbe } from '../../commands/mcp-servers/manage.ts';
import type { Accounts } from '../../commands/users/accounts.ts';
import type { EventLog, LiveBus, Logger } from '../../projections/ports.ts';
import type { Tables } from '../../projections/tables/index.ts';
import type { Loopback } from '../a2a-client/loopback.ts';
import type { Governor } from '../governance/governor.ts';
import type { Attempts } from '../identity/attempts.ts';
import type { Authenticate } from '../identity/authenticate.ts';
import type { Signer } from '../identity/sign-token.ts';
import type { Trust } from '../trust.ts';
import type { Gateway } from './exposure.ts';
import type { Metrics } from './measure.ts';

/** What the HTTP gateways are given. */
export type Dependencies = Trust & {
  context: Context;
  accounts: Accounts;
  tables: Tables;
  log: EventLog;
  live: LiveBus;
  logger: Logger;
  loopback: Loopback;
  registeredServers: ServerProbe;
  hideSecrets(text: string): string;
  authenticate: Authenticate;
  /** The router for local delegations has none. */
  governor?: Governor;
  /** Whether `authenticate` is a host app's login. It may then read cookies, and refold's own users mean nothing. */
  hostLogsIn: boolean;
  exposed: readonly Gateway[];
  /** Whether outside agents are told to call back, which they must be able to whatever is exposed. */
  awaitsCallbacks: boolean;
  /** With no signer, nobody can log in. */
  signIn: { registrationIsOpen: boolean; signer?: Signer; attempts: Attempts };
  /** False turns off the check of each route's permission. Ownership still applies. */
  rbacEnabled: boolean;
  offer: Offer;
  /** With no `allowedHosts`, any name may be used to reach the MCP gateway. `issuer` hands out its tokens. */
  mcp: { allowedHosts: string[]; issuer?: string };
  /** The origins whose pages may call. */
  corsOrigins: string[];
  /** For a server that asks for no token: refuse a request that names another host, or comes from a foreign page. */
  loopbackOnly: boolean;
  /** How long an open stream may stay silent. */
  keepAliveMs: number;
  /** A node that is no API answers only for its own health, and takes callbacks. */
  probesOnly: boolean;
  /** Runs that wait for a slot on any node, as this one last heard, and those that execute here. */
  queue: { depth(): number; depthOf(owner: Owner): number; executing(): number };
  /** Absent unless they are exposed. */
  metrics?: Metrics;
  /** Whether the event store answers quickly just now. */
  storeAnswers(): Promise<boolean>;
  /** Aborts when the runtime begins to stop. */
  draining: AbortSignal;
  /** Aborts when the runtime stops, so that open streams end. */
  closing: AbortSignal;
};
