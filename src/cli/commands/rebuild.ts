import { TablesFault } from '../../../projections/tables/fault.ts';
import { type RebuildProgress, rebuildTables } from '../../../projections/tables/index.ts';
import { UnappliableEvent } from '../../../projections/tables/unappliable.ts';
import type { Store } from '../../adapters/event-store/index.ts';
import { createLogger } from '../../adapters/logger.ts';
import { openReadDatabase } from '../../adapters/read-model/index.ts';
import { errorCode } from '../../adapters/sqlite.ts';
import { secretHider } from '../../secrets.ts';
import type { Settings } from '../../settings.ts';
import { opening } from '../../storage.ts';
import { settingsOfExistingStore } from '../existing-storage.ts';
import { EXIT, type ExitCode, Mistake } from '../exit.ts';
import { eventsText, type Progress, progressBar } from '../progress.ts';
import { exact, print, printJson } from '../terminal.ts';
import { withLog } from '../with-log.ts';

const STAGES = { folding: 'Folding', indexing: 'Indexing', swapping: 'Swapping' };

export function progressOf({ stage, events, fraction, upTo }: RebuildProgress): Progress {
  const reached = upTo ? `, to ${exact(upTo.slice(0, 'YYYY-MM-DDTHH:MM'.length))}` : '';
  return { stage: STAGES[stage], fraction, detail: `${eventsText(events)}${reached}` };
}

/** It starts no projector, which would drop the live tables if they were another version's. */
async function rebuildWith(settings: Settings, log: Store): Promise<{ events: number }> {
  const logger = createLogger(settings.logLevel, secretHider(settings.secrets));
  const bar = progressBar(process.stderr);
  try {
    const database = await opening('READ_MODEL_URL', openReadDatabase(settings.readModelUrl));
    const onProgress = (progress: RebuildProgress): void => bar.show(progressOf(progress));
    return await rebuildTables({ database, log, logger, onProgress }).finally(database.close);
  } catch (error) {
    if (errorCode(error).startsWith('SQLITE_')) throw new Mistake(`READ_MODEL_URL: ${(error as Error).message}.`);
    throw error instanceof TablesFault || error instanceof UnappliableEvent ? new Mistake(error.message) : error;
  } finally {
    bar.clear();
  }
}

export default async function rebuild({ json }: { json?: boolean }): Promise<ExitCode> {
  const startedMs = performance.now();
  const settings = await settingsOfExistingStore();
  const { events } = await withLog(settings.eventStoreUrl, (log) => rebuildWith(settings, log));
  const seconds = Math.round(performance.now() - startedMs) / 1000;
  if (json) printJson({ events, seconds });
  else print(`Rebuilt the tables from ${eventsText(events)} in ${seconds.toFixed(1)} s.`);
  return EXIT.ok;
}
