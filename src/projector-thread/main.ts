import { setTimeout as sleep } from 'node:timers/promises';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { startTables } from '../../projections/tables/index.ts';
import { openEventStore } from '../adapters/event-store/index.ts';
import { createLogger } from '../adapters/logger.ts';
import { openReadDatabase } from '../adapters/read-model/index.ts';
import { secretHider } from '../secrets.ts';
import type { ThreadSettings } from './relief.ts';

// Keeps the tables until it is told to stop, the log falls quiet or it cannot go on.

const PAGE_EVENTS = 4000;
const LOOK_MS = 5000;

const port = parentPort as MessagePort;
const { eventStoreUrl, readModelUrl, logLevel, secrets } = workerData as ThreadSettings;
const stopping = new AbortController();
port.once('message', () => stopping.abort());
const log = await openEventStore(eventStoreUrl);
const logger = createLogger(logLevel, secretHider(secrets));
const tables = startTables({ database: await openReadDatabase(readModelUrl), log, logger, pageEvents: PAGE_EVENTS });
port.postMessage('ready');
try {
  for (let head = await log.head(); ; ) {
    await sleep(LOOK_MS, undefined, { signal: stopping.signal });
    const [before, { stopped, caughtUp }] = [head, await tables.lag()];
    head = await log.head();
    if (stopped || (await tables.fault(0)) || (caughtUp && head === before)) break;
  }
} catch {
  // A stop, or an outage, which the process's own projector then meets and reports.
}
await tables.stop();
await log.close();
port.close();
