import { openEventStore } from '../../adapters/event-store/index.ts';
import { requireStore } from '../../backup/existing-store.ts';
import { writeExportFile } from '../../backup/export-file.ts';
import { exportLog } from '../../backup/export-log.ts';
import { eventsText, progressLine } from '../../backup/progress.ts';
import { readSettings } from '../../settings.ts';
import { opening } from '../../storage.ts';
import { EXIT, type ExitCode, Mistake } from '../exit.ts';
import { stopSignal } from '../signals.ts';
import { printAll } from '../sql/print-all.ts';
import { harmless, printJson } from '../terminal.ts';

/** The escapes are JSON's own, so the events stay the same. */
async function* harmlessly(texts: AsyncIterable<string>): AsyncGenerator<string> {
  for await (const text of texts) yield harmless(text);
}

async function save(file: string, text: AsyncIterable<string>): Promise<void> {
  const signal = stopSignal();
  try {
    await writeExportFile(file, text, signal);
  } catch (error) {
    if (signal.aborted) throw new Mistake(`The export was interrupted, and ${file} is as it was.`);
    const { syscall, message } = error as NodeJS.ErrnoException;
    // The rest of the message names the partial file.
    throw syscall ? new Mistake(`Cannot write ${file}: ${message.split(',')[0]}.`) : error;
  }
}

export default async function exportCommand(file = '-', { json }: { json?: boolean }): Promise<ExitCode> {
  const { eventStoreUrl } = readSettings(process.env);
  await requireStore(eventStoreUrl);
  const store = await opening('EVENT_STORE_URL', openEventStore(eventStoreUrl));
  const progress = progressLine(process.stderr);
  let exported = 0;
  const text = harmlessly(
    exportLog(store, (events) => {
      exported = events;
      progress.show(`Exporting: ${eventsText(events)}`);
    }),
  );
  try {
    if (file !== '-') await save(file, text);
    else if (!(await printAll(text))) throw new Mistake('The export is incomplete: standard output took no more.');
  } finally {
    progress.clear();
    await store.close();
  }
  if (json && file !== '-') printJson({ exported });
  else process.stderr.write(`Exported ${eventsText(exported)}.\n`);
  return EXIT.ok;
}
