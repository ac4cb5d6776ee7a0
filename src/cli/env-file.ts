import { readFile } from 'node:fs/promises';
import { variablesIn } from '../env-text.ts';
import { Mistake } from './exit.ts';

/** Python's virtual environments are often folders named .env. */
const NOT_A_FILE = ['ENOENT', 'EISDIR'];

export async function readEnvFile(path: string): Promise<Record<string, string>> {
  const bytes = await readFile(path).catch(({ code = '', message }: NodeJS.ErrnoException) => {
    if (!NOT_A_FILE.includes(code)) throw new Mistake(`Cannot read .env: ${message}.`);
  });
  if (!bytes) return {};
  const variables = variablesIn(bytes);
  if (!variables) throw new Mistake('Cannot read .env: it is not UTF-8. Save it as UTF-8.');
  return variables;
}

/** Adds the working directory's `.env` to the process's variables. Those that are already set win. */
export async function loadEnvFile(): Promise<void> {
  for (const [name, value] of Object.entries(await readEnvFile('.env'))) process.env[name] ??= value;
}
