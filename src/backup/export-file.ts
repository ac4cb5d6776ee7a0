import { randomBytes } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { open, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { SetupError } from '../setup-error.ts';
import { HEADER_START } from './format.ts';

const PRIVATE = 0o600;

/** The file appears, or replaces an earlier export, only once all of it is on disk. `start` is how its kind begins. */
export async function writeExportFile(
  file: string,
  text: AsyncIterable<string>,
  signal?: AbortSignal,
  start = HEADER_START,
): Promise<void> {
  const existing = await stat(file).catch(() => undefined);
  // A pipe or a device must be written to, not replaced.
  if (existing && !existing.isFile()) return pipeline(text, createWriteStream(file), { signal });
  if (existing?.size && !(await isExport(file, start))) {
    throw new SetupError(`${file} exists and is not an export of this kind. Choose another name, or remove it first.`);
  }
  const path = existing ? await realpath(file) : file;
  const partial = `${path}.${randomBytes(4).toString('hex')}.partial`;
  try {
    await writeFile(partial, text, { flag: 'wx', mode: PRIVATE, signal });
    await sync(partial, 'r+');
    await rename(partial, path);
    // Windows cannot open a folder.
    if (process.platform !== 'win32') await sync(dirname(path), 'r');
  } finally {
    await rm(partial, { force: true });
  }
}

async function isExport(file: string, start: string): Promise<boolean> {
  const handle = await open(file);
  const { buffer } = await handle.read(Buffer.alloc(256)).finally(() => handle.close());
  return buffer.toString().replace(/\s/g, '').startsWith(start);
}

async function sync(path: string, flags: string): Promise<void> {
  const handle = await open(path, flags);
  await handle.sync().finally(() => handle.close());
}
