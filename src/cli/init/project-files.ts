import { readdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { ownFolder, ownManifest, packOwnCopy, tarballName } from './own-package.ts';

/** What gives each file's content, by its path in the project. */
export type ProjectFiles = Map<string, () => Promise<Buffer | string>>;

const TEMPLATE = join(ownFolder, 'dist/template');
const VENDORED = `vendor/${tarballName}`;
const MAX_NAME_LENGTH = 214;

const packageNameOf = (folder: string): string =>
  basename(folder)
    .toLowerCase()
    .match(/[a-z\d]+/g)
    ?.join('-')
    .slice(0, MAX_NAME_LENGTH) ?? 'agents';

function manifestOf(folder: string): string {
  const { engines, allowScripts, dependencies, devDependencies } = ownManifest;
  const manifest = {
    name: packageNameOf(folder),
    private: true,
    type: 'module',
    engines,
    scripts: {
      start: 'refold dev app.ts',
      chat: 'refold chat app.ts',
      check: 'tsc && refold check app.ts',
      test: 'vitest run',
    },
    // npm reads this only from the project itself, and SQLite has no binary without its install script.
    allowScripts,
    // The name on npm is not this project's. A file inside the project also reaches Docker, and other machines.
    dependencies: { refold: `file:${VENDORED}`, zod: dependencies.zod },
    devDependencies: Object.fromEntries(
      ['@types/node', 'typescript', 'vitest'].map((name) => [name, devDependencies[name]]),
    ),
  };
  return `${JSON.stringify(manifest, null, 2)}\n`;
}

export async function projectFiles(folder: string): Promise<ProjectFiles> {
  const files: ProjectFiles = new Map();
  // npm would leave a .gitignore out of the package, so the template spells a leading dot as "_".
  for (const name of (await readdir(TEMPLATE)).sort()) {
    files.set(name.replace(/^_/, '.'), () => readFile(join(TEMPLATE, name)));
  }
  return files.set('package.json', async () => manifestOf(folder)).set(VENDORED, packOwnCopy);
}
