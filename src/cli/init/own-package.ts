import { exec } from 'node:child_process';
import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { Mistake } from '../exit.ts';

type Manifest = {
  version: string;
  files: string[];
  engines: Record<string, string>;
  allowScripts: Record<string, boolean>;
  dependencies: Record<string, string>;
  devDependencies: Record<string, string>;
};

const require = createRequire(import.meta.url);

/** Of the copy of refold that is running, be it a clone or installed. */
export const ownFolder = dirname(require.resolve('refold/package.json'));
export const ownManifest = require('refold/package.json') as Manifest;
export const tarballName = `refold-${ownManifest.version}.tgz`;

/** It packs a copy with no scripts, because npm would run `prepare`, and an installed refold has no source to build. */
export async function packOwnCopy(): Promise<Buffer> {
  const copy = await mkdtemp(join(tmpdir(), 'refold-pack-'));
  try {
    for (const name of [...ownManifest.files.filter((entry) => !entry.startsWith('!')), 'README.md', 'LICENSE']) {
      await cp(join(ownFolder, name), join(copy, name), { recursive: true, dereference: true });
    }
    await writeFile(join(copy, 'package.json'), JSON.stringify({ ...ownManifest, scripts: undefined }, null, 2));
    await promisify(exec)('npm pack --offline --loglevel=error --pack-destination=.', { cwd: copy });
    return await readFile(join(copy, tarballName));
  } catch (cause) {
    const advice = 'It takes npm on the PATH, and a whole copy of refold.';
    throw new Mistake(`Cannot pack refold for the project. ${advice} ${(cause as Error).message}`, { cause });
  } finally {
    await rm(copy, { recursive: true, force: true });
  }
}
