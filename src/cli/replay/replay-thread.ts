import { on } from 'node:events';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { openEventStore } from '../../adapters/event-store/index.ts';
import { Records } from '../../replay/records.ts';
import { Today } from '../../replay/today.ts';
import { readSettings } from '../../settings.ts';
import { loadAppQuietly } from '../app/load-app.ts';
import { replayBatch } from './batch.ts';

// Loads the app for itself, says so with an empty answer, and then answers each batch of run ids in turn.

const port = parentPort as MessagePort;
const settings = readSettings(process.env);
const today = new Today(await loadAppQuietly(workerData, settings), settings);
const records = new Records(await openEventStore(settings.eventStoreUrl));
const batches = on(port, 'message');
port.postMessage([]);
for await (const [runIds] of batches) port.postMessage(await replayBatch(today, records, runIds));
