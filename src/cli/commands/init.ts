import { lstatSync } from 'node:fs';
import { appendFile, mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { EXIT, type ExitCode, Mistake } from '../exit.ts';
import { besideExisting } from '../init/existing-files.ts';
import { type ProjectFiles, projectFiles } from '../init/project-files.ts';
import { print, printJson, shellWord } from '../terminal.ts';

/** Writes all of the files or none, and gives the names of those that are new. */
async function create(folder: string, project: ProjectFiles): Promise<string[]> {
  const { files, toIgnore } = await besideExisting(folder, project);
  const taken = [...files.keys()].filter((name) => lstatSync(join(folder, name), { throwIfNoEntry: false }));
  if (taken.length > 0) {
    throw new Mistake(`${folder} already has ${taken.join(', ')}. Nothing was written. Name a new folder.`);
  }
  const written: string[] = [];
  try {
    const contents = await Promise.all([...files].map(async ([name, read]) => [name, await read()] as const));
    for (const [name, content] of contents) {
      const path = join(folder, name);
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, content, { flag: 'wx' });
      written.push(path);
    }
    if (toIgnore) await appendFile(join(folder, '.gitignore'), toIgnore);
    return [...files.keys()];
  } catch (error) {
    await Promise.all(written.map((path) => rm(path)));
    throw error;
  }
}

export default async function init(given: string | undefined, { json }: { json?: boolean }): Promise<ExitCode> {
  const folder = resolve(given ?? '.');
  const files = await create(folder, await projectFiles(folder)).catch((cause: NodeJS.ErrnoException) => {
    if (!cause.syscall) throw cause;
    throw new Mistake(`Cannot make a project in ${folder}: ${cause.message}. Name another folder.`, { cause });
  });
  if (json) printJson({ folder, files });
  else {
    const enter = folder === process.cwd() ? [] : [`cd ${shellWord(folder)}`];
    print(`Made a project in ${folder}. It needs no API key. Next:\n`);
    for (const command of [...enter, 'npm install', 'npm test', 'npm run chat']) print(`  ${command}`);
  }
  return EXIT.ok;
}
