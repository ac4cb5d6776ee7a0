import { lstatSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ProjectFiles } from './project-files.ts';

const linesOf = (text: string): string[] => text.split(/\r?\n/).filter(Boolean);

/** A new repository often begins with a README and a .gitignore. `toIgnore` is what that .gitignore lacks. */
export async function besideExisting(
  folder: string,
  project: ProjectFiles,
): Promise<{ files: ProjectFiles; toIgnore: string }> {
  const has = (name: string): boolean => lstatSync(join(folder, name), { throwIfNoEntry: false })?.isFile() ?? false;
  const files: ProjectFiles = new Map();
  let toIgnore = '';
  for (const [name, read] of project) {
    if (name === '.gitignore' && has(name)) {
      const ignored = linesOf(await readFile(join(folder, name), 'utf8'));
      const missing = linesOf(String(await read())).filter((line) => !ignored.includes(line));
      if (missing.length > 0) toIgnore = `\n${missing.join('\n')}\n`;
    } else files.set(name === 'README.md' && has(name) ? 'README.refold.md' : name, read);
  }
  return { files, toIgnore };
}
