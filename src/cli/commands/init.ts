import { lstatSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { EXIT, type ExitCode, Mistake } from '../exit.ts';
import { type ProjectFiles, projectFiles } from '../init/project-files.ts';
import { print, printJson, shellWord } from '../terminal.ts';

/** Writes all of the files or none. */
async function create(folder: string, files: ProjectFiles): Promise<void> {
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
  } catch (error) {
    await Promise.all(written.map((path) => rm(path)));
    throw error;
  }
}

export default async function init(given: string | undefined, { json }: { json?: boolean }): Promise<ExitCode> {
  const folder = resolve(given ?? '.');
  const files = await projectFiles(folder);
  await create(folder, files).catch((cause: NodeJS.ErrnoException) => {
    if (!cause.syscall) throw cause;
    throw new Mistake(`Cannot make a project in ${folder}: ${cause.message}. Name another folder.`, { cause });
  });
  if (json) printJson({ folder, files: [...files.keys()] });
  else {
    const enter = folder === process.cwd() ? [] : [`cd ${shellWord(folder)}`];
    print(`Made a project in ${folder}. It needs no API key. Next:\n`);
    for (const command of [...enter, 'npm install', 'npm test', 'npm run chat']) print(`  ${command}`);
  }
  return EXIT.ok;
}
