import type { Sampling } from '../../aggregates/run/span-ids.ts';
import type { Context } from '../../commands/context.ts';
import type { Loopback } from '../../gateways/a2a-client/loopback.ts';
import type { RegisteredServers } from '../../gateways/mcp-client/registered.ts';
import type { Trust } from '../../gateways/trust.ts';
import type { LiveBus, Logger } from '../../projections/ports.ts';
import type { AppCatalog } from '../authoring/catalog.ts';
import type { CodeServers } from '../mcp-servers/code-servers.ts';
import type { StepObservers } from '../observability/step-observers.ts';
import type { HideSecrets } from '../secrets.ts';
import type { Throttles } from './throttles.ts';

/** What a worker needs in order to perform steps. */
export type Surroundings = Trust & {
  context: Context;
  loopback: Loopback;
  catalog: AppCatalog;
  throttles: Throttles;
  codeServers: CodeServers;
  registeredServers: RegisteredServers;
  live: LiveBus;
  logger: Logger;
  hideSecrets: HideSecrets;
  /** Absent unless spans are exported. */
  sampling?: Sampling;
  sawOutput?: StepObservers['sawOutput'];
};
