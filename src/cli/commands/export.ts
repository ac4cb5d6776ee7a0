import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { runNotFound } from '../../../commands/find.ts';
import type { EventLog } from '../../../projections/ports.ts';
import { writeExportFile } from '../../backup/export-file.ts';
import { exportLog } from '../../backup/export-log.ts';
import { FIXTURE_START, fixtureOf, fixtureText } from '../../replay/fixture.ts';
import { Records } from '../../replay/records.ts';
import { readSettings } from '../../settings.ts';
import { EXIT, type ExitCode, Mistake } from '../exit.ts';
import { eventsText, progressLine } from '../progress.ts';
import { requireStore } from '../require-store.ts';
import { stopSignal } from '../signals.ts';
import { printAll } from '../sql/print-all.ts';
import { harmless, printJson } from '../terminal.ts';
import { withLog } from '../with-log.ts';

/** The escapes are JSON's own, so the events stay the same. */
async function* harmlessly(texts: AsyncIterable<string> | Iterable<string>): AsyncGenerator<string> {
  for await (const text of texts) yield harmless(text);
}

async function save(file: string, text: AsyncIterable<string>, start?: string): Promise<void> {
  if (file === '-') {
    if (await printAll(text)) return;
    throw new Mistake('The export is incomplete: standard output took no more.');
  }
  const signal = stopSignal();
  try {
    await writeExportFile(file, text, signal, start);
  } catch (error) {
    if (signal.aborted) throw new Mistake(`The export was interrupted, and ${file} is as it was.`);
    const { syscall, message } = error as NodeJS.ErrnoException;
    // The rest of the message names the partial file.
    throw syscall ? new Mistake(`Cannot write ${file}: ${message.split(',')[0]}.`) : error;
  }
}

async function exportWhole(store: EventLog, file: string): Promise<number> {
  const progress = progressLine(process.stderr);
  let exported = 0;
  const text = exportLog(store, (events) => {
    exported = events;
    progress.show(`Exporting: ${eventsText(events)}`);
  });
  await save(file, harmlessly(text)).finally(() => progress.clear());
  return exported;
}

async function exportRun(store: EventLog, file: string, runId: string): Promise<number> {
  const records = new Records(store);
  const recording = await records.find(runId);
  if (!recording) throw new Mistake(runNotFound(runId).refusal.message);
  const fixture = await fixtureOf(records, recording);
  // What keeps the folder from being made also keeps the file from being written, which says so.
  await mkdir(dirname(file), { recursive: true }).catch(() => {});
  await save(file, harmlessly([fixtureText(fixture)]), FIXTURE_START);
  return Object.values(fixture.streams).flat().length;
}

export default async function exportCommand(
  file = '-',
  { run, json }: { run?: string; json?: boolean },
): Promise<ExitCode> {
  const { eventStoreUrl } = readSettings(process.env);
  await requireStore(eventStoreUrl);
  const exported = await withLog(eventStoreUrl, (log) =>
    run === undefined ? exportWhole(log, file) : exportRun(log, file, run),
  );
  if (json && file !== '-') printJson({ exported });
  else process.stderr.write(`Exported ${eventsText(exported)}.\n`);
  return EXIT.ok;
}
