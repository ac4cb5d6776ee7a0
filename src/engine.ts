import { setMaxListeners } from 'node:events';
import type { Principal } from '../aggregates/principal.ts';
import type { Offer } from '../commands/mcp/offer.ts';
import { createAccounts } from '../commands/users/accounts.ts';
import { createLoopback } from '../gateways/a2a-client/loopback.ts';
import { createPeers } from '../gateways/a2a-client/peers.ts';
import { GATEWAYS, type Gateway } from '../gateways/http/exposure.ts';
import { RegisteredServers } from '../gateways/mcp-client/registered.ts';
import type { LiveBus } from '../projections/ports.ts';
import { createHasher } from './accounts/hasher.ts';
import type { HostLogin } from './accounts/host-login.ts';
import { openCoordination } from './adapters/coordination/index.ts';
import { openLiveBus } from './adapters/live-relay/index.ts';
import type { App } from './authoring/agent.ts';
import { AppCatalog, type StandIns } from './authoring/catalog.ts';
import type { Scoring } from './eval/scoring.ts';
import { bucketsOf } from './governance.ts';
import { HttpOnDemand } from './http/on-demand.ts';
import { AppOffer } from './mcp/app-offer.ts';
import { watchCalls } from './mcp/audit.ts';
import { CodeServers } from './mcp-servers/code-servers.ts';
import { createMetrics } from './observability/metrics.ts';
import { storeProbe } from './observability/probe.ts';
import { logRuns } from './observability/run-log.ts';
import { observeSteps } from './observability/step-observers.ts';
import { checkCredentials } from './registry/check-credentials.ts';
import { performs } from './roles.ts';
import { secretHider } from './secrets.ts';
import type { Settings } from './settings.ts';
import { stopWithin } from './shutdown.ts';
import { opening, openStorage, type Storage, type Time } from './storage.ts';
import { startScheduler } from './triggers/scheduler.ts';
import { openTrust } from './trust/open-trust.ts';
import { startUpkeep, warnOfDoubts } from './upkeep.ts';
import { Throttles } from './worker/throttles.ts';
import { type Queue, Worker } from './worker/worker.ts';

export type EngineOptions = {
  /** Who a request with no token is. Such a router answers only on loopback. */
  anonymous?: Principal;
  /** Limits the worker to these runs, to which the caller adds an id before it starts or resumes that run. */
  onlyRuns?: ReadonlySet<string>;
  /** By default, the system's. */
  time?: Time;
  standIns?: StandIns;
  /** By default, every gateway. */
  expose?: readonly Gateway[];
  login?: HostLogin;
};

/** An app with everything wired to it. The library and the command line are both built on this. */
export type Engine = Omit<Storage, 'close'> & {
  catalog: AppCatalog;
  offer: Offer;
  live: LiveBus;
  scoring: Scoring;
  queue: Queue;
  http: HttpOnDemand;
  /** Aborts once running steps have had their time to finish. */
  closing: AbortSignal;
  stop(timeoutMs?: number): Promise<void>;
};

export async function startEngine(app: App, settings: Settings, options: EngineOptions = {}): Promise<Engine> {
  const { anonymous, onlyRuns, expose = GATEWAYS, login } = options;
  const { role } = settings;
  const catalog = new AppCatalog(app, settings.providers, settings.limits, options.standIns);
  const { close: closeStorage, ...storage } = await openStorage(settings, catalog, options.time);
  const { context, log, tables, logger, follow } = storage;
  const closers = [closeStorage];
  const closeAll = async (): Promise<void> => {
    for (const close of closers.reverse()) await close();
  };
  try {
    const coordination = await opening('EVENT_STORE_URL', openCoordination(settings));
    closers.push(() => coordination.close());
    const redis =
      settings.redis && (await (await import('./adapters/redis/connection.ts')).openRedis(settings.redis, logger));
    if (redis) closers.push(redis.close);
    const { close: closeTrust, loopbackSignatures, ...trust } = openTrust(settings, context, redis);
    closers.push(closeTrust);
    const live = await openLiveBus(settings.eventStoreUrl, redis, trust.keys);
    closers.push(async () => live.close?.());
    checkCredentials(catalog, trust.keys);
    const loopback = createLoopback(async () => (await http.routers()).local(), trust.outbound.trusted.fetch);
    closers.push(async () => loopback.close());
    const hideSecrets = secretHider(settings.secrets);
    const registeredServers = new RegisteredServers({ ...trust, ...context, hideSecrets });
    const codeServers = new CodeServers({ ...trust, context, catalog, logger, hideSecrets });
    closers.push(async () => void (await Promise.all([registeredServers.close(), codeServers.stop()])));
    if (role !== 'projector') await codeServers.start();
    await warnOfDoubts(storage, app, catalog);
    const accounts = createAccounts(context, createHasher());
    // A process that performs only its own runs leaves the upkeep to the servers.
    const upkeep = onlyRuns ? [] : await startUpkeep(storage, settings, accounts, trust);
    closers.push(...upkeep.map((task) => () => task.stop()));
    const offer = new AppOffer(catalog, app.mcp);
    watchCalls(context, offer, logger, app.mcp);
    if (!onlyRuns) logRuns(context, logger, settings.logLevel);
    const observers = app.observe && observeSteps(context, logger, app.observe);
    if (observers) closers.push(observers.stop);
    const throttles = new Throttles(context.clock, bucketsOf(context.clock, redis));
    const surroundings = {
      ...trust,
      throttles,
      sampling: settings.tracing?.sampling,
      sawOutput: observers?.sawOutput,
      loopback,
      context,
      catalog,
      live,
      logger,
      hideSecrets,
      codeServers,
      registeredServers,
    };
    const { limits, callbackBaseUrl } = settings;
    const peers = createPeers({ ...trust, loopback, hideSecrets, limits, callbackBaseUrl });
    const worker = new Worker(surroundings, {
      log,
      coordination,
      peers,
      leaseMs: settings.leaseMs,
      onlyRuns,
      follow,
      choresOnly: !performs(role),
    });
    const [draining, closing] = [new AbortController(), new AbortController()];
    setMaxListeners(0, draining.signal, closing.signal);
    const storeAnswers = storeProbe(context.timers, log);
    const metrics =
      expose.includes('metrics') && !onlyRuns
        ? createMetrics({ ...surroundings, tables, queue: worker.queue, storeAnswers })
        : undefined;
    const signals = { draining: draining.signal, closing: closing.signal };
    const running = {
      ...surroundings,
      ...signals,
      tables,
      log,
      accounts,
      offer,
      queue: worker.queue,
      metrics,
      storeAnswers,
    };
    const http: HttpOnDemand = new HttpOnDemand({
      running,
      settings,
      redis,
      loopbackSignatures,
      anonymous,
      expose,
      login,
    });
    closers.push(() => http.close());
    const scheduler =
      onlyRuns || !performs(role) ? undefined : await opening('EVENT_STORE_URL', startScheduler(context, logger));
    if (scheduler) closers.push(scheduler.stop);
    if (role !== 'projector') await opening('EVENT_STORE_URL', worker.start());
    const kafka =
      settings.kafka && !onlyRuns && performs(role)
        ? (await import('./kafka/index.ts')).startKafka(settings.kafka, surroundings, worker)
        : undefined;

    let stopping: Promise<void> | undefined;
    const stop = async (timeoutMs: number): Promise<void> => {
      draining.abort();
      await Promise.all([scheduler?.stop(), kafka?.stop(timeoutMs), worker.stop(timeoutMs)]);
      // Streams and callers get a moment to read what was last recorded.
      await context.timers.idle();
      closing.abort();
      await context.timers.idle();
      await closeAll();
    };
    const stopOnce = (timeoutMs = settings.shutdownMs): Promise<void> => {
      stopping ??= stopWithin(timeoutMs, { timers: context.timers, logger }, stop);
      return stopping;
    };
    return {
      ...storage,
      catalog,
      offer,
      live,
      http,
      scoring: worker.scoring,
      queue: worker.queue,
      closing: closing.signal,
      stop: stopOnce,
    };
  } catch (error) {
    await closeAll();
    throw error;
  }
}
