import { openCoordination } from '../adapters/coordination/index.ts';
import { openEventStore } from '../adapters/event-store/index.ts';
import type { Settings } from '../settings.ts';
import { SetupError } from '../setup-error.ts';
import { opening } from '../storage.ts';
import { compareWithStore } from './compare.ts';
import { hasLiveWorker } from './live-workers.ts';
import { restoreMissing } from './restore.ts';
import { stageExport } from './stage-export.ts';
import { Staging } from './staging.ts';

type Urls = Pick<Settings, 'eventStoreUrl' | 'readModelUrl'>;

export type ImportProgress = { checked(events: number): void; imported(events: number, total: number): void };

/** Opens the store only once the whole input is found good, and writes only once the two are found to agree. */
export async function importLog(
  input: AsyncIterable<Buffer>,
  urls: Urls,
  progress: ImportProgress,
): Promise<{ imported: number; skipped: number }> {
  const staging = new Staging();
  try {
    const count = await stageExport(input, staging, progress.checked);
    const store = await opening('EVENT_STORE_URL', openEventStore(urls.eventStoreUrl));
    try {
      await compareWithStore(staging, store);
      const missing = staging.countMissing();
      if (missing > 0) await refuseIfServed(urls);
      await restoreMissing(staging, store, (events) => progress.imported(events, missing));
      return { imported: missing, skipped: count - missing };
    } finally {
      await store.close();
    }
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'SQLITE_FULL') throw cause;
    throw new SetupError('There is no room for a temporary copy of the input. Set TMPDIR to a larger disk.', { cause });
  } finally {
    staging.close();
  }
}

async function refuseIfServed(urls: Urls): Promise<void> {
  const coordination = await opening('EVENT_STORE_URL', openCoordination(urls));
  if (await hasLiveWorker(coordination).finally(() => coordination.close())) {
    throw new SetupError(
      'A server is running on this store, and would repeat the work of half-imported runs. Stop it, and import again.',
    );
  }
}
