import { createRequire } from 'node:module';
import { isAbsolute, join, sep } from 'node:path';

// This also runs in Node's thread for import hooks, which has no import.meta.resolve.
const REFOLD_FOLDER = join(createRequire(import.meta.url).resolve('refold/package.json'), '..', 'dist', sep);

/** Whether the user wrote this file, as opposed to installing it. */
export const isUsersFile = (path: string): boolean =>
  isAbsolute(path) && !path.startsWith(REFOLD_FOLDER) && !path.split(sep).includes('node_modules');
