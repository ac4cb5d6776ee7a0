import { setMaxListeners } from 'node:events';
import { agentNotFound } from '../aggregates/agent/access.ts';
import { ok } from '../aggregates/refusal.ts';
import type { DomainEvent, StoredEvent } from '../aggregates/stored-event.ts';
import { type Context, createContext } from '../commands/context.ts';
import type { Catalog, Ports } from '../commands/ports.ts';
import type { EventLog, Logger } from '../projections/ports.ts';
import { startTables, type Tables } from '../projections/tables/index.ts';
import { openEventStore } from './adapters/event-store/index.ts';
import { Listeners } from './adapters/listeners.ts';
import { createLogger } from './adapters/logger.ts';
import { openReadDatabase } from './adapters/read-model/index.ts';
import { randomIds, systemClock, systemTimers } from './adapters/system.ts';
import { ProjectorThread } from './projector-thread/relief.ts';
import { projects } from './roles.ts';
import { secretHider } from './secrets.ts';
import type { Settings } from './settings.ts';
import { SetupError } from './setup-error.ts';
import { repeatedly } from './worker/waiting.ts';

/** The log and its tables, with the commands on top. It performs nothing: that takes a worker. */
export type Storage = {
  context: Context;
  log: EventLog;
  tables: Tables;
  logger: Logger;
  /** Calls back with each page that the log gains from now on, from whichever process. */
  follow(listener: (page: readonly StoredEvent[]) => void): void;
  close(): Promise<void>;
};

export type Time = Pick<Ports, 'clock' | 'timers'>;

/** A read database that takes longer is left to the projector, so that one which hangs delays runs no more than this. */
const FIRST_LOOK_MS = 2000;
const RESUBSCRIBE_MS = 500;

/** For a process that only reads. */
const NO_AGENTS: Catalog = {
  find: () => undefined,
  published: () => [],
  remotes: new Map(),
  compile: agentNotFound,
  listsService: () => false,
  triggers: () => [],
  checkToolInput: async () => [],
  checkModel: () => ok(undefined),
};

/** Names the setting behind whatever stops a database from opening. */
export async function opening<Opened>(setting: string, open: Promise<Opened>): Promise<Opened> {
  try {
    return await open;
  } catch (cause) {
    const { message } = cause as Error;
    throw new SetupError(message.includes(setting) ? message : `${setting}: ${message}`, { cause });
  }
}

export async function openStorage(
  settings: Settings,
  catalog: Catalog = NO_AGENTS,
  time: Time = { clock: systemClock, timers: systemTimers },
): Promise<Storage> {
  const hideSecrets = secretHider(settings.secrets);
  const logger = createLogger(settings.logLevel, hideSecrets);
  const store = await opening('EVENT_STORE_URL', openEventStore(settings.eventStoreUrl));
  try {
    let position = await store.head();
    const database = await opening('READ_MODEL_URL', openReadDatabase(settings.readModelUrl));
    const isInMemory = [settings.eventStoreUrl, settings.readModelUrl].some((url) => url.endsWith(':memory:'));
    const relief = isInMemory || settings.role === 'projector' ? undefined : new ProjectorThread(settings, logger);
    const tables = startTables({ database, log: store, logger, relief, readOnly: !projects(settings.role) });
    const fault = await tables.fault(FIRST_LOOK_MS);
    if (fault?.kind === 'mistake') {
      await tables.stop();
      throw new SetupError(fault.message);
    }
    const signals = new Listeners<number, DomainEvent>();
    const followers: Parameters<Storage['follow']>[0][] = [];
    const ports = { store, signals, catalog, ...time, ids: randomIds };
    const context = createContext(ports, settings.limits);
    // Here and not in the engine, since a command with no worker may end a run too.
    const tracing =
      settings.tracing &&
      (await import('./observability/tracing.ts')).startTracing(settings.tracing, { context, logger, hideSecrets });

    const closing = new AbortController();
    setMaxListeners(0, closing.signal);
    // This is how a process hears of what the others write.
    const following = repeatedly(
      { timers: systemTimers, logger, signal: closing.signal },
      'Following the event log',
      RESUBSCRIBE_MS,
      async () => {
        for await (const page of store.subscribe(position, closing.signal)) {
          for (const { stream, version, event } of page) signals.announce(stream, version, event);
          for (const follower of followers) follower(page);
          position = page.at(-1)?.position ?? position;
        }
      },
    );
    const close = async (): Promise<void> => {
      closing.abort();
      await Promise.all([following, tables.stop(), relief?.stop(), tracing?.stop()]);
      await store.close();
    };
    return {
      context,
      log: store,
      tables,
      logger,
      follow: (listener) => void followers.push(listener),
      close,
    };
  } catch (error) {
    await store.close();
    throw error;
  }
}
