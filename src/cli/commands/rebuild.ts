import { TablesFault } from '../../../projections/tables/fault.ts';
import { type RebuildProgress, rebuildTables } from '../../../projections/tables/index.ts';
import { UnappliableEvent } from '../../../projections/tables/unappliable.ts';
import { openEventStore } from '../../adapters/event-store/index.ts';
import { createLogger } from '../../adapters/logger.ts';
import { openReadDatabase } from '../../adapters/read-model/index.ts';
import { errorCode } from '../../adapters/sqlite.ts';
import { secretHider } from '../../secrets.ts';
import type { Settings } from '../../settings.ts';
import { opening } from '../../storage.ts';
import { EXIT, type ExitCode, Mistake } from '../exit.ts';
import { settingsOfExistingStore } from '../history/existing-storage.ts';
import { type Progress, progressBar } from '../history/progress-bar.ts';
import { exact, print, printJson } from '../terminal.ts';

const STAGES = { folding: 'Folding', indexing: 'Indexing', swapping: 'Swapping' };

export function progressOf({ stage, events, fraction, upTo }: RebuildProgress): Progress {
  const reached = upTo ? `, to ${exact(upTo.slice(0, 'YYYY-MM-DDTHH:MM'.length))}` : '';
  return { stage: STAGES[stage], fraction, detail: `${events.toLocaleString('en-US')} events${reached}` };
}

/** It starts no projector, which would drop the live tables if they were another version's. */
async function rebuildWith(settings: Settings): Promise<{ events: number }> {
  const logger = createLogger(settings.logLevel, secretHider(settings.secrets));
  const bar = progressBar(process.stderr);
  const log = await opening('EVENT_STORE_URL', openEventStore(settings.eventStoreUrl));
  try {
    const database = await opening('READ_MODEL_URL', openReadDatabase(settings.readModelUrl));
    const onProgress = (progress: RebuildProgress): void => bar.show(progressOf(progress));
    return await rebuildTables({ database, log, logger, onProgress }).finally(database.close);
  } catch (error) {
    if (errorCode(error).startsWith('SQLITE_')) throw new Mistake(`READ_MODEL_URL: ${(error as Error).message}.`);
    throw error instanceof TablesFault || error instanceof UnappliableEvent ? new Mistake(error.message) : error;
  } finally {
    bar.clear();
    await log.close();
  }
}

export default async function rebuild({ json }: { json?: boolean }): Promise<ExitCode> {
  const startedMs = performance.now();
  const { events } = await rebuildWith(settingsOfExistingStore());
  const seconds = Math.round(performance.now() - startedMs) / 1000;
  if (json) printJson({ events, seconds });
  else print(`Rebuilt the tables from ${events.toLocaleString('en-US')} events in ${seconds.toFixed(1)} s.`);
  return EXIT.ok;
}
