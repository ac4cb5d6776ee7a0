import { Mistake } from './exit.ts';

/** Python's virtual environments are often folders named .env. */
const NOT_A_FILE = ['ENOENT', 'EISDIR'];

/** Adds the working directory's `.env` to the process's variables. Those that are already set win. */
export async function loadEnvFile(): Promise<void> {
  const { config } = await import('dotenv');
  const error: NodeJS.ErrnoException | undefined = config({ path: '.env', quiet: true, override: false }).error;
  if (error && !NOT_A_FILE.includes(error.code ?? '')) throw new Mistake(`Cannot read .env: ${error.message}.`);
}
