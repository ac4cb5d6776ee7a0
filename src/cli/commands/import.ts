import { createReadStream } from 'node:fs';
import { importLog } from '../../backup/import-log.ts';
import { readSettings } from '../../settings.ts';
import { EXIT, type ExitCode, Mistake } from '../exit.ts';
import { eventsText, progressLine } from '../progress.ts';
import { printJson } from '../terminal.ts';

async function* bytesOf(file: string): AsyncGenerator<Buffer> {
  try {
    yield* file === '-' ? process.stdin : createReadStream(file);
  } catch (error) {
    throw new Mistake(`Cannot read ${file}: ${(error as Error).message.split(',')[0]}.`);
  }
}

export default async function importCommand(file = '-', { json }: { json?: boolean }): Promise<ExitCode> {
  if (file === '-' && process.stdin.isTTY) throw new Mistake('Name the file to import, or pipe it in.');
  const progress = progressLine(process.stderr);
  const { imported, skipped } = await importLog(bytesOf(file), readSettings(process.env), {
    checked: (events) => progress.show(`Checking: ${eventsText(events)}`),
    imported: (events, total) => progress.show(`Importing: ${events.toLocaleString('en')} of ${eventsText(total)}`),
  }).finally(progress.clear);
  if (json) printJson({ imported, skipped });
  else
    process.stderr.write(`Imported ${eventsText(imported)}, and skipped ${eventsText(skipped)} that the store had.\n`);
  return EXIT.ok;
}
